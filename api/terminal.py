"""Printing producers' text, which must not drive a terminal or a CI runner."""

import re

import typer

# Controls, line separators, what reorders a line, and what cannot be encoded.
_UNSAFE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_IN_TEXT = re.compile(rf"[\t\n{_UNSAFE}]")
_IN_DATA = re.compile(rf"(?!\r$)[{_UNSAFE}]")


def _spelt_out(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def plain(text: str) -> str:
    return _IN_TEXT.sub(_spelt_out, text)


def plain_record(line: str) -> str:
    """A line of CSV keeps its tabs and its ending, and one of JSON keeps its value."""
    return _IN_DATA.sub(_spelt_out, line)


def say(line: str, err: bool = False) -> None:
    typer.echo(plain(line), err=err)
