"""Whom a remark from a catalog names, among Tocsin's users."""

from typing import Any

from domain.state.records import Records
from model.activity import Remark


def facts_of(records: Records, remark: Remark) -> dict[str, Any]:
    """A name is matched in any case. A team stands for the users who act for that owner."""
    users = {user.name.casefold(): user for user in records.users if user.is_active}
    teams = {owner.id for owner in map(records.owners.find, remark.team_names) if owner}
    named = filter(None, (users.get(name.casefold()) for name in remark.user_names))
    members = (user for user in users.values() if not teams.isdisjoint(user.owner_ids))
    assignee = users.get((remark.assignee_name or "").casefold())
    return {
        "mentioned_ids": tuple(dict.fromkeys(user.id for user in (*named, *members))),
        "mentioned_names": (*remark.user_names, *remark.team_names),
        "assignee_id": assignee.id if assignee else None,
        **({"name": remark.name} if remark.name else {}),
    }
