"""The commands and their options."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from api.alert_commands import exporting
from api.alert_commands.exporting import Format
from api.alert_commands.selection import (
    ALERT_FIELDS,
    TIMEOUT_SECONDS,
    EnvironmentsOption,
    SearchOption,
    Selection,
    SeveritiesOption,
    SinceOption,
    Status,
    StatusOption,
    TypesOption,
    ViewOption,
    read,
)
from api.alert_commands.tables import print_event, print_table
from api.alert_commands.watching import Watch
from api.client import fail, query
from api.client_streams import failing_plainly
from api.terminal import plain, say
from model.alerts import AlertView

app = typer.Typer(
    help="Read and resolve alerts, through the server at TOCSIN_URL with TOCSIN_TOKEN.",
    no_args_is_help=True,
)

_RESOLVE = f"""
mutation Resolve($ids: [ID!]!, $note: String) {{
  alertsResolve(ids: $ids, note: $note) {{
    alerts {{ {ALERT_FIELDS} }} userErrors {{ field message }}
  }}
}}
"""

_Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command("list")
def list_alerts(
    status: StatusOption = Status.OPEN,
    view: ViewOption = AlertView.ALL,
    types: TypesOption = None,
    severities: SeveritiesOption = None,
    environments: EnvironmentsOption = None,
    search: SearchOption = None,
    since: SinceOption = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 50,
    is_whole: Annotated[bool, typer.Option("--all", help="Show every page.")] = False,
    after: Annotated[
        str | None, typer.Option(metavar="CURSOR", help="Go on from an earlier page.")
    ] = None,
    as_json: _Json = False,
) -> None:
    """Show alerts, the newest first."""
    selection = Selection(view, status, types, severities, environments, search, since)
    with failing_plainly():
        alerts, total, cursor, _ = read(selection, None if is_whole else limit, after)
    if as_json:
        say(json.dumps({"alerts": alerts, "totalCount": total, "nextCursor": cursor}))
    elif not alerts:
        say("No alerts match.", err=True)
    else:
        print_table(alerts, shows_status=status is not Status.OPEN)
        if cursor:
            shown = f"{len(alerts):,}" + (f" of {total:,}" if total else "")
            say(f"{shown} shown. For more, add --all or --after {cursor}", err=True)


@app.command()
def watch(
    status: StatusOption = Status.OPEN,
    view: ViewOption = AlertView.ALL,
    types: TypesOption = None,
    severities: SeveritiesOption = None,
    environments: EnvironmentsOption = None,
    search: SearchOption = None,
    since: SinceOption = None,
    is_new_only: Annotated[bool, typer.Option("--new", help="Show only the changes.")] = False,
    as_json: _Json = False,
) -> None:
    """Show alerts, then each change to them. After a lost connection it catches up."""
    watched = Watch(Selection(view, status, types, severities, environments, search, since))

    def show(event: Any) -> None:
        if as_json:
            say(json.dumps(event))
        else:
            print_event(event)

    with failing_plainly():
        listed = watched.relist()
        for event in () if is_new_only else listed:
            show(event)
        say("Watching. Ctrl-C ends it.", err=True)
        for event in watched.events():
            show(event)


@app.command()
def resolve(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Such as alert_7.")],
    note: Annotated[str | None, typer.Option(help="Why. It is kept in the history.")] = None,
    as_json: _Json = False,
) -> None:
    """Resolve alerts. One that is refused does not stop the others."""
    with failing_plainly():
        payload = query(_RESOLVE, {"ids": ids, "note": note}, TIMEOUT_SECONDS)["alertsResolve"]
    refused = []
    for error in payload["userErrors"]:
        match error["field"]:
            case ["ids", place]:
                refused.append(f"{ids[int(place)]}: {error['message']}")
            case [name]:
                refused.append(f"{name}: {error['message']}")
            case _:
                refused.append(error["message"])
    if as_json:
        say(json.dumps({"alerts": payload["alerts"], "errors": refused}))
    elif payload["alerts"]:
        print_table(payload["alerts"], shows_status=True)
    if refused:
        fail(*map(plain, refused))


@app.command()
def export(
    file: Annotated[
        Path | None, typer.Argument(help="Ends in .csv or .jsonl. Omitted: standard output.")
    ] = None,
    status: StatusOption = Status.OPEN,
    view: ViewOption = AlertView.ALL,
    types: TypesOption = None,
    severities: SeveritiesOption = None,
    environments: EnvironmentsOption = None,
    search: SearchOption = None,
    since: SinceOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="JSON Lines, not CSV.")] = False,
) -> None:
    """Write every alert that matches, as CSV or JSON Lines."""
    form = Format.JSONL if as_json else Format.CSV
    if file:
        allowed = [f".{each}" for each in ([form] if as_json else Format)]
        if file.suffix.lower() not in allowed:
            fail(f"The file's name must end in {' or '.join(allowed)}.")
        form = Format(file.suffix[1:].lower())
    with failing_plainly():
        exporting.export(
            Selection(view, status, types, severities, environments, search, since), form, file
        )
