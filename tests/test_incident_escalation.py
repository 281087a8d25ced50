import pytest

from tests.incidents import SECRET, actions, headline

UNHEARD = "Failure, not acknowledged: Not acknowledged within 15 minutes. Job extract failed."


@pytest.fixture
async def second_line(estate):
    """A page for what the inbox has heard of for 15 minutes."""
    pager = await estate.pager(isDefault=False)
    await estate.escalate(await estate.inbox(), pager.id)
    return pager


async def test_an_incident_that_nobody_acknowledges_in_time_is_escalated_once(estate, second_line):
    await estate.fail("clean", "extract")
    await estate.settle()
    await estate.settle(minutes=14)
    assert second_line.accepted == []
    await estate.settle(minutes=1)
    await estate.settle(hours=2)
    (event,) = second_line.accepted
    assert UNHEARD.endswith(event["payload"]["summary"])
    entry = (await estate.timeline("clean", "summary"))[-1]
    assert entry == "Not acknowledged in time, and escalated to pager."


async def test_an_escalation_has_the_error_and_the_log(estate, second_line):
    await estate.play("extract", "F", reason="Disk full\nin /var", logUrl="https://ci.example/7")
    await estate.settle(minutes=15)
    (event,) = second_line.accepted
    assert event["payload"]["custom_details"]["Error"] == "Disk full\nin /var"
    assert "https://ci.example/7" in [each["href"] for each in event["links"]]


async def test_an_escalated_page_ends_with_the_last_alert(estate, second_line):
    await estate.fail("extract", "clean")
    await estate.settle()
    await estate.settle(minutes=15)
    await estate.play("extract", "S")
    assert len(second_line.open) == 1
    await estate.play("clean", "S")
    assert second_line.open == {}


async def test_an_escalated_page_covers_followers_that_come_later(estate, second_line):
    await estate.play("extract", "F")
    await estate.settle(minutes=15)
    await estate.play("clean", "F")
    await estate.play("extract", "S")
    assert actions(second_line) == ["trigger"]
    await estate.play("clean", "S")
    assert second_line.open == {}


@pytest.mark.parametrize("mutation", ["incidentAcknowledge", "incidentResolve"])
async def test_what_is_taken_on_or_over_in_time_is_not_escalated(estate, second_line, mutation):
    await estate.play("extract", "F")
    await estate.work(mutation, "extract")
    await estate.settle(hours=1)
    assert second_line.accepted == []


async def test_giving_an_incident_up_starts_the_time_to_escalation_again(estate, second_line):
    await estate.play("extract", "F")
    await estate.work("incidentAcknowledge", "extract")
    await estate.settle(hours=1)
    await estate.work("incidentUnacknowledge", "extract")
    await estate.settle()
    assert second_line.accepted == []
    await estate.settle(minutes=15)
    assert actions(second_line) == ["trigger"]


async def test_escalation_goes_down_a_chain_and_not_round_a_loop(estate):
    first = await estate.inbox()
    second, third = [await estate.inbox(name, isDefault=False) for name in ("lead", "boss")]
    for channel_id, to_id in ((first, second), (second, third), (third, first)):
        await estate.escalate(channel_id, to_id)
    await estate.fail("extract", "clean")
    assert await estate.mailed() == ["oncall"]
    assert await estate.mailed(minutes=15) == ["lead"]
    assert headline(estate.notifying.mails[0]) == UNHEARD
    rounds = [await estate.mailed(minutes=15) for _ in range(4)]
    assert rounds == [["boss"], ["oncall"], [], []]


async def test_nothing_is_escalated_to_a_channel_that_may_not_see_it(estate):
    namespace, pager = await estate.add_secret(), await estate.pager(isDefault=False)
    await estate.escalate(await estate.inbox(clearedNamespaceIds=[namespace]), pager.id)
    await estate.play(SECRET, "F")
    await estate.play("extract", "F")
    await estate.settle(minutes=15)
    (event,) = pager.accepted
    assert "Job extract failed." in str(event) and "payroll" not in str(event)


async def test_only_an_admin_sets_an_escalation_and_only_a_sound_one(estate):
    ana = await estate.notifying.person("ana")
    inbox, hook = await estate.inbox(), await estate.notifying.webhook()

    def refusal(caller, channel_id, to_id, minutes=5):
        to = {"channelId": to_id, "afterMinutes": minutes}
        return caller.refusal("channelEscalationSet", id=channel_id, to=to)

    assert await refusal(ana, inbox, hook.id) == "FORBIDDEN"
    assert await refusal(estate.admin, inbox, inbox) == "NOT_FOUND"
    assert await refusal(estate.admin, hook.id, inbox) == "INVALID"
    assert await refusal(estate.admin, inbox, hook.id, 0) == "INVALID"
