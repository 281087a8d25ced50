from collections.abc import Sequence
from typing import Any

from domain.catalog import handmade
from domain.quality import check_wording, scores, suite_settings
from model.catalog import Entity, EntityKind
from model.channels import Channel
from model.checks import Measurement
from model.ids import parse_id
from model.paging import Page, PageRequest
from model.quality import QualityPoint
from model.suites import SuitePolicy
from resolvers.context import Context
from resolvers.filters import ids_in


def expected(context: Context, measured: Measurement) -> str | None:
    return check_wording.expected(measured)


def observed(context: Context, measured: Measurement) -> str | None:
    return check_wording.observed(measured)


def policy_of(context: Context, entity: Entity) -> SuitePolicy | None:
    return context.records.suite_policy(entity.id) if entity.kind is EntityKind.TEST_SUITE else None


def channels(context: Context, policy: SuitePolicy) -> list[Channel]:
    return list(filter(None, map(context.records.live_channel, policy.channel_ids)))


async def update_policy(
    context: Context,
    suite_id: str,
    expected_version: int,
    channel_ids: Sequence[str] | None,
    **wanted: Any,
) -> SuitePolicy:
    wanted["channel_ids"] = None if channel_ids is None else ids_in(Channel, channel_ids)
    number = parse_id(Entity, suite_id)
    return await suite_settings.update_policy(context.session, number, expected_version, wanted)


async def relink(
    context: Context, group_id: str, linked: Sequence[str] = (), unlinked: Sequence[str] = ()
) -> Entity:
    edit = handmade.EntityEdit(
        linked_test_ids=[parse_id(Entity, each) for each in linked],
        unlinked_test_ids=[parse_id(Entity, each) for each in unlinked],
    )
    return await handmade.update_entity(context.session, parse_id(Entity, group_id), edit)


async def quality_score(context: Context, entity: Entity) -> float | None:
    return await context.load(scores.scores_of, entity)


async def quality_history(
    context: Context, entity: Entity, request: PageRequest
) -> Page[QualityPoint]:
    return await context.load(scores.history_pages, entity.id, request)
