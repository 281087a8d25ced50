"""The log on standard error: a JSON object for each line or, on a terminal, text."""

import logging
import re
import sys
from collections import Counter
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

import msgspec

from api.terminal import plain
from domain.operations.metrics import ErrorCounter

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_MOST_ALIKE_A_SECOND = 20
# A shorter one may be a common word, and masking that would give it away.
_SHORTEST_MASKED = 10
_URL_PASSWORD = r"://[^/\s:@]*:(\S+)@"
# Tocsin's tokens, JWTs, credentials as a header gives them, and those in a URL.
_LIKE_A_SECRET = (
    r"tocsin_[\w-]{43}(?![\w-])",
    r"eyJ[\w-]+\.[\w-]+\.[\w-]*",
    r"(?<=Bearer )[\w.~+/=-]{8,}",
    r"(?<=Basic )[\w+/=]{8,}",
    r"(?<=://)[^/\s@]+(?=@)",
)


class _Thinning(logging.Filter):
    """An outage or an overload fails everything alike, and writing blocks the process."""

    def __init__(self) -> None:
        super().__init__()
        self._second = 0
        self._seen: Counter[tuple[str, int, int]] = Counter()
        self._skipped: Counter[tuple[str, int, int]] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno <= logging.DEBUG:
            return True
        if int(record.created) != self._second:
            self._second = int(record.created)
            self._seen.clear()
        origin = (record.pathname, record.lineno, record.levelno)
        self._seen[origin] += 1
        if self._seen[origin] > _MOST_ALIKE_A_SECOND:
            self._skipped[origin] += 1
            return False
        record.skipped = self._skipped.pop(origin, None)
        return True


class _Lines(logging.Formatter):
    """The code logs no secret. Masking is for the text of other people's exceptions."""

    def __init__(self, is_json: bool, secrets: Iterable[str]) -> None:
        super().__init__()
        self._is_json = is_json
        known = set(secrets)
        passwords = re.findall(_URL_PASSWORD, "\n".join(known))
        known.update(passwords, map(unquote, passwords))
        longest_first = sorted(known, key=len, reverse=True)
        exact = (re.escape(each) for each in longest_first if len(each) >= _SHORTEST_MASKED)
        self._secret = re.compile("|".join((*exact, *_LIKE_A_SECRET)))

    def _masked(self, text: str) -> str:
        return self._secret.sub("[secret]", text).encode(errors="backslashreplace").decode()

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self._masked(record.getMessage().rstrip())
        trace = self._masked(self.formatException(record.exc_info)) if record.exc_info else None
        extras: dict[str, Any] = {
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
            "skipped": getattr(record, "skipped", None),
        }
        given = {name: value for name, value in extras.items() if value is not None}
        if self._is_json:
            line = {"time": time, "level": record.levelname, "logger": record.name}
            line |= {"message": message, **given, **({"exception": trace} if trace else {})}
            return msgspec.json.encode(line).decode()
        pairs = (f"{name}={value}" for name, value in given.items())
        text = " ".join((time, record.levelname, message, *pairs))
        # Indented, so that no text can pass for a line of its own.
        return "\n    ".join(map(plain, f"{text}\n{trace or ''}".rstrip().split("\n")))


def set_up(log_format: str | None = None, level: str = "info", secrets: Iterable[str] = ()) -> None:
    handler = logging.StreamHandler()
    is_json = log_format == "json" if log_format else not sys.stderr.isatty()
    handler.setFormatter(_Lines(is_json, secrets))
    handler.addFilter(_Thinning())
    # Libraries stay at WARNING. Below that, they log URLs.
    logging.basicConfig(handlers=[handler, ErrorCounter()], force=True)
    logging.getLogger("tocsin").setLevel(level.upper())
    logging.captureWarnings(True)
