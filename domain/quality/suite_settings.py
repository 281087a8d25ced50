"""Setting a suite's policy."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from domain.access.session import Session
from domain.state.change import Change
from model.catalog import Entity, EntityKind
from model.errors import Invalid, NotFound, StaleVersion
from model.suites import SuitePolicy


def require_suite(entity: Entity, *field: str) -> None:
    if entity.kind is not EntityKind.TEST_SUITE:
        raise Invalid("Only a test suite has a policy.", *field)


def set_policy(change: Change, policy: SuitePolicy, wanted: Mapping[str, Any]) -> SuitePolicy:
    """By field name. None leaves a field as it is."""
    given = {name: value for name, value in wanted.items() if value is not None}
    if not 0 <= given.get("allowed_error_percent", 0) <= 100:
        raise Invalid("Give from 0 to 100.", "input", "allowedErrorPercent")
    if not all(map(change.records.live_channel, given.get("channel_ids", ()))):
        raise NotFound("There is no such channel.", "input", "channelIds")
    return change.save(replace(policy, version=policy.version + 1, **given))


async def update_policy(
    session: Session, suite_id: int, expected_version: int, wanted: Mapping[str, Any]
) -> SuitePolicy:
    async with session.change() as (change, viewer):
        suite = viewer.entity_to_work(suite_id, "suiteId")
        require_suite(suite, "suiteId")
        policy = change.records.suite_policy(suite.id)
        if policy.version != expected_version:
            raise StaleVersion(
                f"The policy has changed since you read it, and is at version {policy.version}.",
                "input",
                "expectedVersion",
            )
        return set_policy(change, policy, wanted)
