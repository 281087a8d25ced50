"""Suites' policies, linking tests, and quality scores."""

from datetime import datetime
from typing import Annotated, Any

import strawberry

from model.suites import SuiteThreshold
from resolvers import suites
from schema.channels import Channel
from schema.common import EntityRef, Payload
from schema.fields import Info, about, computed, expose_enum, mutation, optional, plain, result

expose_enum(
    SuiteThreshold,
    "Which of a suite's runs are told. One that could not execute always is.",
    FAIL="Those in which a check got worse, and is FAIL or CRITICAL.",
    WARN="Those in which a check got worse. The default.",
    EVERY_RUN="Those, and clean runs too.",
)


@strawberry.type(description="When and where a suite's runs are told. Its alerts open regardless.")
class SuitePolicy:
    version: int = plain("Pass as `expectedVersion` to change it.")
    is_enabled: bool = plain("False: nobody is told of its failures, default channels included.")
    threshold: SuiteThreshold = plain("Which runs are told.")
    allowed_error_percent: float = plain("A run in which at most this share fails is not told.")
    channels: list[Channel] = computed(suites.channels, "They hear beside the default ones.")


@strawberry.input(description="An omitted field is left alone.")
class SuitePolicyInput:
    expected_version: int = plain("The version that the caller read. Another is STALE_VERSION.")
    is_enabled: bool | None = optional("Whether its failures are told.")
    threshold: SuiteThreshold | None = optional("Which runs are told.")
    allowed_error_percent: float | None = optional("From 0 to 100.")
    channel_ids: list[strawberry.ID] | None = optional("The channels to link, in place of others.")


@strawberry.type(description="A quality score, from one execution until the next that changed it.")
class QualityPoint:
    at: datetime = plain("When it was measured, by Tocsin's clock.")
    score: float = plain("In percent.")


@strawberry.type(description="The outcome of changing a suite's policy.")
class SuitePolicyPayload(Payload):
    policy: SuitePolicy | None = result("As it is now. Null if refused.")


@strawberry.type(description="The outcome of linking or unlinking tests.")
class TestsLinkPayload(Payload):
    entity: EntityRef | None = result("The business rule or suite. Null if refused.")


GroupId = Annotated[strawberry.ID, about("A business rule, or a suite that was made by hand.")]
TestIds = Annotated[list[strawberry.ID], about("The tests.")]


@strawberry.type
class SuiteMutations:
    @mutation(SuitePolicyPayload, "Changes a suite's policy. A VIEWER must own the suite.")
    @staticmethod
    async def suite_policy_update(
        info: Info,
        suite_id: Annotated[strawberry.ID, about("An entity of the kind TEST_SUITE.")],
        input: Annotated[SuitePolicyInput, about("What to change.")],
    ) -> Any:
        return await suites.update_policy(info.context, suite_id, **vars(input))

    @mutation(TestsLinkPayload, "Adds tests to a business rule or suite. A VIEWER must own it.")
    @staticmethod
    async def tests_link(info: Info, id: GroupId, test_ids: TestIds) -> Any:
        return await suites.relink(info.context, id, linked=test_ids)

    @mutation(TestsLinkPayload, "Takes tests out of a rule or suite. A VIEWER must own it.")
    @staticmethod
    async def tests_unlink(info: Info, id: GroupId, test_ids: TestIds) -> Any:
        return await suites.relink(info.context, id, unlinked=test_ids)
