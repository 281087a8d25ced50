"""The cause in one of dbt's error messages."""

import re

_LINES, _CHARACTERS = 4, 2_000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_HEADING = re.compile(r"(\w+ Error)(?: in \w+ .*)?")
# Where databases and Jinja begin to quote code or rows.
_QUOTATION = re.compile(
    r"^\s*+(?:(?:LINE|line) \d++(?::|$)|(?:QUERY|CONTEXT|DETAIL|STATEMENT):|@@|compiled [cC]ode at)"
    r"|== SQL|\[SQL:|While processing|In scope |failed query",
    re.MULTILINE,
)


def cause_in(message: str) -> list[str]:
    """Its first lines. A heading only names the node again, so it joins the line after it."""
    text = _QUOTATION.split(_COLOUR.sub("", message[:_CHARACTERS]), maxsplit=1)[0]
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) > 1 and (heading := _HEADING.fullmatch(lines[0])):
        lines[:2] = [f"{heading[1]}: {lines[1]}"]
    return lines[:_LINES]
