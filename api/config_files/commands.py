"""`tocsin config`."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from api.client import call, fail, write_out

app = typer.Typer(
    help="Channels, rules, suite policies and ownership as YAML, through the server at "
    "TOCSIN_URL with an admin's TOCSIN_TOKEN.",
    no_args_is_help=True,
)

_SIGNS = {"ADDED": "+", "CHANGED": "~", "REMOVED": "-"}
_NOUNS = {
    "channels": "channel",
    "rules": "rule",
    "suitePolicies": "policy of",
    "ownership": "ownership of",
}
_SUMMARY = "{added:,} added, {changed:,} changed, {unchanged:,} unchanged, {removed:,} removed."


def _shown(value: object) -> str:
    """On one line, and without the characters that steer a terminal."""
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def _diff(changes: list[Any]) -> Iterator[str]:
    for change in changes:
        yield f"{_SIGNS[change['effect']]} {_NOUNS[change['section']]} {_shown(change['name'])}"
        for field in change["fields"]:
            for side, sign in (("before", "-"), ("after", "+")):
                if side in field:
                    yield f"    {sign} {field['key']}: {_shown(field[side])}"


def _read(file: typer.FileBinaryRead, name: str) -> tuple[str, dict[str, str]]:
    """The text, and of the environment only what its channels refer to."""
    from api.config_files import tree

    content = file.read(tree.MAX_BYTES + 1)
    if len(content) > tree.MAX_BYTES:
        fail(tree.TOO_LARGE)
    try:
        text = tree.decoded(content)
        channels = tree.read_tree(text)[0].child("channels") if "${" in text else None
    except tree.Unreadable as unreadable:
        line, message = unreadable.problem
        fail(f"{name}:{line}: {message}", "Nothing was applied: the file has 1 problem.")
    variables = channels[1].variables() if channels else ()
    return text, {each: os.environ[each] for each in variables if each in os.environ}


@app.command("apply")
def apply_file(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="YAML; - for standard input.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check, show the diff, and change nothing.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="In each section that it has, delete what it lacks.")
    ] = False,
) -> None:
    """Make the server's configuration what a file says: all of it, or none."""
    name = getattr(file, "name", "<stdin>")

    def placed(remark: Any) -> str:
        return f"{name}:{remark['line']}: {remark['message']}"

    text, secrets = _read(file, name)
    body = json.dumps({"file": text, "secrets": secrets, "dryRun": dry_run, "prune": prune})
    report = json.loads(call("POST", "/import/config", placed, content=body))
    lines = [*_diff(report["changes"])]
    for channel, secret in report["signingSecrets"].items():
        lines.append(f"The signing secret of {_shown(channel)}, shown this once: {secret}")
    lines.append(("Dry run, nothing saved: " if dry_run else "") + _SUMMARY.format_map(report))
    for note in report["notes"]:
        typer.echo(placed(note), err=True)
    typer.echo("\n".join(lines))


@app.command("export")
def export_file(
    file: Annotated[Path | None, typer.Argument(help="Omitted or -: standard output.")] = None,
) -> None:
    """Write the configuration in the form that `apply` reads, without its secrets."""
    write_out(call("GET", "/export/config.yaml"), None if str(file) == "-" else file)
