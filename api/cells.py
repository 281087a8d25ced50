"""Keeping text from being run as a formula by a spreadsheet."""

import re

# Apostrophes are stepped over too, so that text which begins with one survives the way back.
_LIKE_A_FORMULA = re.compile(r"['\s]*[=+\-@]")


def guarded(text: str) -> str:
    return f"'{text}" if _LIKE_A_FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text.removeprefix("'") if _LIKE_A_FORMULA.match(text) else text
