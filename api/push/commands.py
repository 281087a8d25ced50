"""The commands and their options."""

from pathlib import Path
from typing import Annotated

import typer

from api.client_streams import checked_wait
from model.severity import Severity

app = typer.Typer(
    help="Report to the server at TOCSIN_URL, with the ingestion token in TOCSIN_TOKEN.",
    no_args_is_help=True,
)

_Source = Annotated[str, typer.Option(metavar="ODDRN", help="The data source that reports.")]
_Environment = Annotated[
    str | None,
    typer.Option("--env", metavar="NAME", envvar="TOCSIN_ENV", help="Unless the token has one."),
]
_Wait = Annotated[
    float, typer.Option(metavar="SECONDS", callback=checked_wait, help="How long to keep trying.")
]


@app.command()
def run(
    name: Annotated[str, typer.Argument(help="The job's name, or its whole ODDRN.")],
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="What to run.")],
    source: _Source = "//scripts",
    environment: _Environment = None,
    severity: Annotated[
        Severity | None, typer.Option(case_sensitive=False, help="Of a failure.")
    ] = None,
    stderr: Annotated[bool, typer.Option(help="Send the end of stderr with a failure.")] = True,
    wait: _Wait = 10,
) -> None:
    """Run a command and report how it ended. Its output and exit code pass on, come what may."""
    from api.push.run import run_and_report

    run_and_report(name, command, source, environment, severity, stderr, wait)


@app.command()
def gx(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Results as JSON, or folders of them.")
    ],
    datasets: Annotated[
        list[str] | None,
        typer.Option(
            "--dataset", metavar="[ASSET=]ODDRN", help="The table that an asset, or every one, is."
        ),
    ] = None,
    suite: Annotated[
        str | None, typer.Option(metavar="NAME", help="For results that name no suite.")
    ] = None,
    source: _Source = "//great_expectations",
    environment: _Environment = None,
    examples: Annotated[
        bool, typer.Option("--examples", help="Send sample values and errors' own words too.")
    ] = False,
    wait: _Wait = 30,
    as_json: Annotated[bool, typer.Option("--json", help="Print the server's reply.")] = False,
) -> None:
    """Send Great Expectations 1.x results, and show which alerts opened and resolved."""
    from api.push.gx import push

    push(files, datasets or [], suite, source, environment, examples, wait, as_json)


@app.command()
def dbt(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="[TARGET_DIR]", envvar="DBT_TARGET_PATH", help="Where dbt wrote manifest.json."
        ),
    ] = Path("target"),
    environment: _Environment = None,
    warehouse: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where the tables are, such as postgres://db1:5432."),
    ] = None,
    wait: _Wait = 30,
) -> None:
    """Send a dbt project and its results, and show which alerts opened and resolved."""
    from api.push.dbt import push

    push(folder, environment, warehouse, wait)
