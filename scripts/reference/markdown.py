from collections.abc import Iterable, Sequence


def described(name: str, description: str | None) -> str:
    """On one line."""
    if not description:
        raise ValueError(f"{name} needs a description for the reference.")
    return " ".join(description.split())


def as_code(values: Iterable[object]) -> str:
    return ", ".join(f"`{each}`" for each in values)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(each.replace("|", r"\|") for each in cells) + " |"

    return "\n".join((line(headings), "|---" * len(headings) + "|", *map(line, rows)))
