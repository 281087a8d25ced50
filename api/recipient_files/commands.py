"""`tocsin recipients`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from api.client import call, fail, write_out

app = typer.Typer(
    help="Import and export recipients, through the server at TOCSIN_URL with TOCSIN_TOKEN.",
    no_args_is_help=True,
)


@app.command("import")
def import_file(
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(help="CSV or xlsx; - for standard input.")
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, and change nothing.")] = False,
) -> None:
    """Add, change or remove the recipients that a file names: all of them, or none."""
    reply = call(
        "POST",
        "/import/recipients",
        "Row {row}: {message}".format_map,
        params={"dryRun": dry_run},
        content=file.read(),
    )
    summary = "{added:,} added, {changed:,} changed, {unchanged:,} unchanged, {removed:,} removed."
    preface = "Dry run, nothing saved: " if dry_run else ""
    typer.echo(preface + summary.format_map(json.loads(reply)))


@app.command("export")
def export_file(
    file: Annotated[
        Path | None, typer.Argument(help="Ends in .csv or .xlsx. Omitted: CSV on standard output.")
    ] = None,
) -> None:
    """Write the recipients that you may see, in the form that `import` reads."""
    extension = file.suffix.lower() if file else ".csv"
    if extension not in (".csv", ".xlsx"):
        fail("The file's name must end in .csv or .xlsx.")
    write_out(call("GET", f"/export/recipients{extension}"), file)
