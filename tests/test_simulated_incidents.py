"""One small day of the simulator. The benchmark has the figures at full size."""

from benchmarks.simulator import printing
from benchmarks.simulator.incidents import simulate
from benchmarks.simulator.tocsin import on_database


async def test_a_simulated_day_is_folded_by_its_true_causes(dsn):
    async with on_database(dsn) as tocsin:
        score = await simulate(tocsin, seed=1, jobs=300, step=10)
    print(*printing.summary(score), *printing.misses(score), sep="\n")

    assert score.unexplained == set()
    assert score.caused and score.unrelated
    assert score.rooted_share >= 0.95
    assert score.folded_share <= 0.01
    assert score.traffic.opening_ratio > 1
    assert 0 < score.bot_posts.top_level <= score.traffic.opening_messages
