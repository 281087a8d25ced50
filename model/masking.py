"""Finds credentials in producers' text. Every pattern is bounded, so a long text stays quick."""

import re

MASK = "***"

_SECRET_NAME = (
    r"(?:password|passwd|pwd|passphrase|secret|token|signature|credentials?"
    r"|(?:api|access|account|private|secret)[_-]?key)"
)
_VALUE = r"""(?:"[^"\n]{1,4000}"|'[^'\n]{1,4000}'|[^\s&;,"')]+)"""
# In each, group 1 is what introduces the credential, and is kept.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://[^\s:/@]{0,200}:)[^\s/]{1,500}(?=@)",
        rf"((?:{_SECRET_NAME}|\bsig)[ \t]{{0,3}}=[ \t]{{0,3}}){_VALUE}",
        # "Unexpected token: FROM" is no credential, so a bare word needs more than a colon.
        rf"""((?:{_SECRET_NAME}["']|[_-]{_SECRET_NAME}|password|api[_-]?key):[ \t]{{0,3}})"""
        + _VALUE,
        r"(--password[ \t]+|(?:password|identified by)[ \t]+(?='))" + _VALUE,
        r"""(authorization["']?[:=][ \t]{0,3}["']?(?:\w{1,12}[ \t])?|bearer[ \t])[\w.~+/=-]{8,}""",
        r"(hooks\.slack\.com/)[\w/]+",
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----)[\w\s+/=\\]+",
        r"()\b(?-i:AKIA[A-Z0-9]{16}|xox[abeprs]-[\w-]{10,}|gh[oprsu]_\w{30,}|tocsin_[\w-]{43}"
        r"|dapi[0-9a-f]{32}|eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]+)",
    )
]
# Most text has none of these, and is spared the patterns.
_HINT = re.compile(
    r"://|=|pass|pwd|secret|token|sig|cred|key|identified|auth|bearer|slack|akia|xox|gh[oprsu]_"
    r"|tocsin_|dapi|eyj"
)


def mask_credentials(text: str) -> str:
    if _HINT.search(text.lower()):
        for pattern in _PATTERNS:
            text = pattern.sub(rf"\g<1>{MASK}", text)
    return text


def masked(text: str | None) -> str | None:
    return mask_credentials(text) if text else None
