"""Making ODDRNs for producers that have only names."""


def oddrn_under(parent: str, *names: str) -> str:
    """Names stay readable, since an undeclared entity is shown by the end of its ODDRN."""
    parts = (name.replace("%", "%25").replace("/", "%2F") for name in names)
    return "/".join((parent.rstrip("/"), *parts))
