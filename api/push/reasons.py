"""Why a command failed, in words that may leave the machine."""

import re
import signal
from collections.abc import Sequence

from api.push.child import Ending
from model.masking import MASK, mask_credentials

_LINES, _CHARACTERS, _HEADLINE = 20, 2_000, 300
# Masking shorter arguments would leave little to read.
_SHORTEST_SECRET = 4
_COLOUR_OR_MOVE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def _without(secrets: Sequence[str], text: str) -> str:
    """Programs repeat their arguments in errors: whole, or the value of `--name=…` or `-p…`."""
    forms = {
        form.strip()
        for each in secrets
        for form in (each, each.partition("=")[2], each[2:] if re.match(r"-\w", each) else "")
    }
    for form in sorted(forms, key=len, reverse=True):
        if len(form) >= _SHORTEST_SECRET:
            text = text.replace(form, MASK)
    return text


def _how(ending: Ending) -> str:
    if ending.start_error:
        return f"The command could not start: {ending.start_error}"
    if ending.code > 0:
        return f"Exit code {ending.code}"
    names = {each.value: each.name for each in signal.Signals}
    return f"Killed by {names.get(-ending.code, f'signal {-ending.code}')}"


def reason_for(ending: Ending, secrets: Sequence[str]) -> str:
    """The first line becomes the alert's summary, so it repeats the last of stderr."""
    text = _COLOUR_OR_MOVE.sub("", ending.stderr.decode(errors="replace"))
    # Masked before it is cut, since half a secret is not recognised.
    text = _without(secrets, mask_credentials(text))
    lines = [line.rstrip() for line in text[-_CHARACTERS:].splitlines() if line.strip()][-_LINES:]
    if not lines:
        return f"{_how(ending)}."
    headline = f"{_how(ending)}: {lines[-1].strip()[:_HEADLINE]}"
    is_all_said = len(lines) == 1 and len(lines[0]) <= _HEADLINE
    return headline if is_all_said else "\n".join((headline, "", *lines))
