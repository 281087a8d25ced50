"""Why a node failed, in words that may leave the machine."""

import os
import re
from collections.abc import Iterator

from api.ingestion.dbt.messages import cause_in
from api.push.dbt_files import Results
from model.masking import MASK, mask_credentials

# Masking shorter values would leave little to read.
_SHORTEST_SECRET = 4
# Fewer words in a row are as likely to be the database's own.
_QUOTED_WORDS = 3
_LITERAL = re.compile(r"'([^'\n]*)'")


def _values_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _values_in(each)
    elif value is not None:
        yield str(value)


def secrets_of(file: Results) -> set[str]:
    """Any variable of the environment may have been read by `env_var`."""
    return set(_values_in([file.args.vars, file.metadata.env, dict(os.environ)]))


def _before_code(lines: list[str], sql: str) -> Iterator[str]:
    """Up to where the message begins to repeat the SQL, however the database marks that."""
    code = " ".join(sql.casefold().split())
    for line in lines:
        words = line.split()
        for start in range(len(words) - _QUOTED_WORDS + 1):
            if " ".join(words[start : start + _QUOTED_WORDS]).strip("'`").casefold() in code:
                yield " ".join((*words[:start], "…"))
                return
        if len(words) > 1 and " ".join(words).casefold() in code:
            return
        yield line


def reason_for(message: str, sql: str, secrets: set[str]) -> str:
    """A literal of the SQL may be a variable's value, in an environment that is not this one."""
    text = "\n".join(_before_code(cause_in(mask_credentials(message)), sql))
    hidden = {it.strip() for it in (*secrets, *_LITERAL.findall(sql))}
    for value in sorted(hidden, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET and value.casefold() in text.casefold():
            whole = rf"(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])"
            text = re.sub(whole, MASK, text, flags=re.IGNORECASE)
    return text
