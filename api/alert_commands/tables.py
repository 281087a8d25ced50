"""Alerts as lines for a person."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import typer

from api.terminal import plain, say

_AGES = (("d", 86_400), ("h", 3_600), ("m", 60))
_NARROWEST_SUMMARY = 30


def _age(time: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    return next((f"{seconds // size:.0f}{unit}" for unit, size in _AGES if seconds >= size), "now")


def _status(value: str) -> str:
    return value.lower().replace("resolved_automatically", "auto-resolved")


def _print_row(start: str, summary: str) -> None:
    """Only a terminal gets a summary wrapped, so that elsewhere an alert is one line."""
    room = shutil.get_terminal_size().columns - len(start)
    is_wrapped = sys.stdout.isatty() and room >= _NARROWEST_SUMMARY
    lines = textwrap.wrap(plain(summary), room) if is_wrapped else [plain(summary)]
    typer.echo(plain(start) + f"\n{' ' * len(start)}".join(lines))


def print_table(alerts: Sequence[Any], shows_status: bool) -> None:
    columns = {
        "ID": [each["id"] for each in alerts],
        "STATUS": [_status(each["status"]) for each in alerts],
        "SEVERITY": [each["severity"].lower() for each in alerts],
        "TYPE": [each["type"].lower() for each in alerts],
        "AGE": [_age(each["openedAt"]) for each in alerts],
        "SEEN": [f"{each['occurrenceCount']:,}" for each in alerts],
    }
    if not shows_status:
        del columns["STATUS"]
    padded = []
    for heading, cells in columns.items():
        width = max(map(len, (heading, *cells))) + 2
        padded.append([cell.ljust(width) for cell in (heading, *cells)])
    summaries = ("SUMMARY", *(each["summary"] for each in alerts))
    for *cells, summary in zip(*padded, summaries, strict=True):
        _print_row("".join(cells), summary)


def print_event(event: Any) -> None:
    at = datetime.fromisoformat(event["at"]).astimezone()
    start = f"{at:%b %d %H:%M:%S %Z}  {_status(event['kind']):13}  {event['alertId']:11}  "
    if alert := event["alert"]:
        _print_row(f"{start}{alert['severity'].lower():8}  ", alert["summary"])
    else:
        say(start.rstrip())
