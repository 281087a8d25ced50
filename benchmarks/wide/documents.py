"""The console's own GraphQL documents, read from its source."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from graphql import FieldNode, OperationDefinitionNode, parse, print_ast, separate_operations

_SOURCE = Path(__file__).parents[2] / "web" / "src"


@cache
def console_documents() -> dict[str, str]:
    """Each operation with the fragments that it uses, by name."""
    files = (each for each in _SOURCE.rglob("*.ts*") if "generated" not in each.parts)
    texts = (it for each in files for it in re.findall(r"graphql\(\s*`([^`]*)`", each.read_text()))
    whole = parse("\n".join(texts))
    return {name: print_ast(each) for name, each in separate_operations(whole).items()}


def root_fields(document: str) -> Iterator[str]:
    """As in `Query.alerts`."""
    for definition in parse(document).definitions:
        if isinstance(definition, OperationDefinitionNode):
            for each in definition.selection_set.selections:
                if isinstance(each, FieldNode):
                    yield f"{definition.operation.value.title()}.{each.name.value}"
