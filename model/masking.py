"""Finds credentials in producers' text, in time that is linear in its length."""

import re
import string

MASK = "***"

_NAME = (
    r"(?:password|passwd|passphrase|pwd|_pass|secret|token|signature|credentials?"
    r"|(?:api|access|account|private|secret)[_-]?key)"
)
_NAME_HINTS = ("pass", "pwd", "secret", "token", "sig", "credential", "key")
_GAP = r"[ \t]{0,3}"
_QUOTED = r"""b?\\?(?P<quote>["'])(?P<quoted>(?:(?!\\?(?P=quote))[^\n]){1,4000})"""
_BARE = r"""(?P<bare>[^\s&;"'>][^\s&;"']*)"""
# A word of a sentence is no credential: "Invalid password: must be longer".
_NOT_A_WORD = r"(?=[^\s]{6})(?=[a-z]{0,200}+[0-9_+/=~!@#$%^*-])"
_RANDOM = rf"{_NOT_A_WORD}(?P<bare>[\w.~+/=-]{{8,}})"

# Each has words that its text must hold. It matches lower case, and masks `quoted` or `bare`.
_PATTERNS = [
    (hints, re.compile(pattern))
    for hints, pattern in (
        (("://",), r"://[^\s:/@]{0,200}:(?!\d{1,5}[/?#])(?P<bare>[^\s?]{1,300})@"),
        (("://",), r"://(?P<bare>[\w-]{20,300})@"),
        (("jdbc:oracle",), r"jdbc:oracle:\w+:\w+/(?P<bare>[^\s@]{1,300})@"),
        (_NAME_HINTS, rf"""{_NAME}\\?["']?{_GAP}=>?{_GAP}(?:{_QUOTED}|{_BARE})"""),
        (_NAME_HINTS, rf"""{_NAME}\\?["']{_GAP}:{_GAP}(?:{_QUOTED}|{_NOT_A_WORD}{_BARE})"""),
        (_NAME_HINTS, rf"{_NAME}:{_GAP}{_NOT_A_WORD}{_BARE}"),
        (("password", "identified by"), rf"(?:password:?|identified by)[ \t]{{1,3}}{_QUOTED}"),
        (("sig=", "key="), rf"[?&](?:sig|key)={_BARE}"),
        (("--",), rf"--(?:password|token|api-key|secret)[ \t]{{1,3}}(?!-)(?:{_QUOTED}|{_BARE})"),
        (("curl",), r"(?:-u|--user) [^\s:]{1,200}:(?P<bare>\S+)"),
        (("bearer",), rf"bearer[ \t]{_RANDOM}"),
        (("authorization",), rf"""authorization["']?[:=]{_GAP}["']?(?:[a-z]{{1,12}} )?{_RANDOM}"""),
        (("basic",), r"""authorization["']?[:=][ "']{0,3}basic (?P<bare>[\w+/=]+)"""),
        (("hooks.slack",), r"hooks\.slack\.com/(?P<bare>[\w/]+)"),
        (("private key",), r"private key-----(?P<bare>[\w\s+/=\\]+)(?=-----end|$)"),
        (("eyj",), r"(?<![\w-])(?P<bare>eyj[\w-]{8,}+\.[\w-]{8,}+\.[\w-]+)"),
        (
            ("akia", "xox", "gh", "github_pat_", "glpat-", "_live_", "tocsin_", "dapi"),
            r"\b(?P<bare>akia[a-z0-9]{16}\b|xox[abeprs]-[\w-]{10,}|gh[oprsu]_[a-z0-9]{30,}"
            r"|(?:github_pat_|glpat-|[sr]k_live_)[\w-]{16,}|tocsin_[\w-]{43}\b|dapi[0-9a-f]{32})",
        ),
    )
]
_HINTS = {hint for hints, _ in _PATTERNS for hint in hints}
# Unlike str.lower, this keeps every character's place.
_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_SECRET_LABEL = re.compile(rf"{_NAME}$", re.IGNORECASE)


def mask_credentials(text: str) -> str:
    lowered = text.translate(_TO_LOWER)
    present = set(filter(lowered.__contains__, _HINTS))
    if not present:
        return text
    spans = [
        match.span(match.lastgroup or 0)
        for hints, pattern in _PATTERNS
        if not present.isdisjoint(hints)
        for match in pattern.finditer(lowered)
    ]
    parts: list[str] = []
    kept_from = 0
    for start, end in sorted(spans):
        if start >= kept_from:
            parts += text[kept_from:start], MASK
        kept_from = max(kept_from, end)
    return "".join(parts) + text[kept_from:]


def masked(text: str | None) -> str | None:
    return mask_credentials(text) if text else None


def masked_label(name: str, value: str) -> str:
    return MASK if _SECRET_LABEL.search(name) else mask_credentials(value)
