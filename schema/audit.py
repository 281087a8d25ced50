from datetime import datetime
from typing import Any

import strawberry

from model.paging import PageRequest
from resolvers import access
from schema.common import Connection
from schema.fields import After, First, Info, Search, plain, resolved


@strawberry.type(description="A value that an action changed. A secret shows as `(secret)`.")
class AuditFieldChange:
    name: str = plain("Such as `role`.")
    before: str | None = plain("Null if it had none. Cut at 2,000 characters.")
    after: str | None = plain("Null if it has none. Cut at 2,000 characters.")


@strawberry.type(description="Something that an action made or changed.")
class AuditChange:
    subject: str = plain("Its kind and name, such as `channel on-call`.")
    is_new: bool = plain("Whether the action made it.")
    fields: list[AuditFieldChange] = plain("What differs.")


@strawberry.type(description="One action. Names are as they were at the time.")
class AuditEntry:
    at: datetime = plain("When it was done.")
    action: str = plain("A mutation, a method and path, a command, or a kind of sign-in.")
    user_name: str | None = plain("Who did it. Null if it was done on the server itself.")
    token_name: str | None = plain("The token or session that they used. Null if none.")
    subjects: list[str] = plain("What the mutation's ids stood for: the first 100.")
    changes: list[AuditChange] = plain("The first 100. Alerts have a history of their own.")
    change_count: int = plain("How many changes there were in all.")


@strawberry.type
class AuditQueries:
    @resolved(
        Connection[AuditEntry],
        "What admins did, who signed in, and each change of a user or token, latest first. "
        "`search` looks in all of an entry's text. Needs ADMIN.",
    )
    @staticmethod
    async def audit_trail(
        info: Info, search: Search = None, first: First = 50, after: After = None
    ) -> Any:
        return await access.audit_trail(info.context, search, PageRequest(first, after))
