"""The inputs that make and change entities by hand."""

from typing import Any

import strawberry

from model.catalog import EntityKind
from schema.fields import optional, plain

_PARENT = "A hand-made entity to put it beneath, whose namespace it then shares."
_MEMBERS = "The reported entities that it groups, such as a suite's tests. At most 10,000."


@strawberry.input(description="An entity to make by hand.")
class EntityCreateInput:
    kind: EntityKind = plain("A kind that no pipeline reports, such as GLOSSARY, DOMAIN or CHART.")
    name: str = plain("What to call it.")
    description: str | None = optional("What it means. Read it back as `shape.description`.")
    parent_id: strawberry.ID | None = optional(_PARENT)
    member_ids: list[strawberry.ID] | None = optional(_MEMBERS)


@strawberry.input(description="A field that is left out stays as it is.")
class EntityUpdateInput:
    name: str | None = optional("What to call it.")
    description: strawberry.Maybe[str | None] = plain("What it means. Null clears it.")
    parent_id: strawberry.Maybe[strawberry.ID | None] = plain(
        f"{_PARENT} Null puts it at the top, in the namespace that it is in."
    )
    member_ids: list[strawberry.ID] | None = optional(f"{_MEMBERS} Hidden ones stay.")

    def given(self) -> dict[str, Any]:
        plain_fields = {"name": self.name, "member_ids": self.member_ids}
        clearable = {"description": self.description, "parent_id": self.parent_id}
        return {name: value for name, value in plain_fields.items() if value is not None} | {
            name: some.value for name, some in clearable.items() if some
        }
