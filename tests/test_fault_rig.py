"""The rig of benchmarks/faults, briefly: each kind of fault once."""

import pytest

from benchmarks.faults import checks
from benchmarks.faults.flaws import FLAWS
from benchmarks.faults.rig import settled, shake, subscribed
from benchmarks.faults.scene import staged

pytestmark = pytest.mark.timeout(600)

SEED = 1


def broken(breaches):
    return {promise for promise, found in breaches.items() if found}


async def test_nothing_is_lost_to_each_kind_of_fault_and_a_loss_would_be_noticed():
    caused = []
    async with staged(SEED) as scene:
        async with subscribed(scene):
            await shake(scene, SEED, 10, True, caused.append)
            breaches = await settled(scene, patience=60, is_brief=True)
        assert breaches == {promise: [] for promise in breaches}
        assert len({fault.kind.name for fault in caused}) == 10
        whole, by_sse, *_ = scene.subscribers
        receiver = scene.receivers[0]
        assert {"OPENED", "RESOLVED_AUTOMATICALLY"} <= {each.kind for each in whole.seen}

        noticed = set()

        async def newly_broken():
            found = broken(await checks.breaches(scene)) - noticed
            noticed.update(found)
            return found

        by_sse.seen[:2] = reversed(by_sse.seen[:2])
        assert await newly_broken() == {checks.EVENTS}
        whole.alerts.popitem()
        assert await newly_broken() == {checks.LISTS}
        receiver.attempts.append(receiver.taken[0]._replace(message_id="another"))
        assert await newly_broken() == {checks.REPEATS}
        receiver.taken = [each for each in receiver.taken if each != receiver.taken[0]]
        assert await newly_broken() == {checks.MESSAGES}
        await scene.stack.postgres.fetch("DELETE FROM runs WHERE name = 'run_0'")
        assert await newly_broken() == {checks.STORED}
        await scene.stack.processes[-1].kill()
        assert await newly_broken() == {checks.STAYS_UP}


@pytest.mark.heavy
@pytest.mark.parametrize("flaw", FLAWS)
async def test_the_rig_fails_a_tocsin_that_breaks_an_invariant(flaw):
    async with staged(SEED, flaw) as scene, subscribed(scene):
        await shake(scene, SEED, 20, True, lambda fault: None)
        breaches = await settled(scene, patience=5, is_brief=True)
    assert FLAWS[flaw].breaks in broken(breaches)
