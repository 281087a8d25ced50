"""Making ODDRNs for producers that have only names."""

from model.values import digest

_LONGEST_PART_BYTES = 600
# An environment follows a question mark.
_ESCAPES = str.maketrans({"%": "%25", "/": "%2F", "?": "%3F"})


def shortened(name: str) -> str:
    """Short enough to be a part of an ODDRN, and still unlike any other name."""
    encoded = name.encode(errors="replace")
    if len(encoded) <= _LONGEST_PART_BYTES:
        return name
    return f"{encoded[:_LONGEST_PART_BYTES].decode(errors='ignore')}~{digest(encoded) % 2**64:016x}"


def oddrn_under(parent: str, *names: str) -> str:
    """Names stay readable, since an undeclared entity is shown by the end of its ODDRN."""
    parts = (shortened(name.translate(_ESCAPES)) for name in names)
    return "/".join((parent.rstrip("/"), *parts))


def openlineage_source(namespace: str) -> str:
    return oddrn_under("//openlineage/namespaces", namespace)


def openlineage_job(namespace: str, name: str) -> str:
    return oddrn_under(openlineage_source(namespace), "jobs", name)
