"""A score as text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from benchmarks.simulator import rates
from benchmarks.simulator.faults import PLANTED, Kind
from benchmarks.simulator.scoring import Score, Verdict
from benchmarks.simulator.tocsin import BotPosts
from benchmarks.simulator.traffic import Traffic
from benchmarks.simulator.truth import Truth

_RUNS_SHOWN = 4


def _share(name: str, part: int, whole: int) -> str:
    return f"  {name:<44}{part:>6,} of {whole:<6,}" + (f"{part / whole:>7.1%}" if whole else "")


def _rooted(name: str, verdicts: Sequence[Verdict]) -> str:
    return _share(name, sum(each.is_right for each in verdicts), len(verdicts))


def _saving(name: str, messages: int, whole: int) -> str:
    ratio = whole / max(1, messages)
    return f"    {name:<42}{messages:>6,} for {whole:<6,}{ratio:>5.1f} times fewer"


def _messages(title: str, traffic: Traffic, causes: int) -> Iterator[str]:
    openings = traffic.openings
    yield f"  {title}"
    yield _saving("openings", traffic.opening_messages, openings)
    yield _saving("openings and endings", len(traffic.messages), openings + traffic.endings)
    yield _saving("openings, if each true cause had one", causes, openings)


def _bot_posts(posts: BotPosts, openings: int) -> Iterator[str]:
    yield "  Posts of a Slack bot"
    yield _saving("new top-level messages", posts.top_level, openings)
    yield _saving(
        "with replies sent to the channel too", posts.top_level + posts.broadcast, openings
    )
    yield f"    {'other replies, endings included':<42}{posts.in_thread:>6,}"


def summary(score: Score) -> Iterator[str]:
    verdicts = list(score.caused.values())
    yield _rooted("Caused alerts with the right root", verdicts)
    for kind in (*PLANTED, Kind.NOISE):
        name = "noise that broke more" if kind is Kind.NOISE else kind
        yield _rooted(f"  {name}", [each for each in verdicts if each.fault.kind is kind])
    yield _rooted("  with several causes", [e for e in verdicts if len(e.problem.causes) > 1])
    followers = score.followers
    yield _share("  not judged before a repair", len(followers - {*score.caused}), len(followers))

    folded, unrelated = score.joined.keys() | score.took_followers.keys(), score.unrelated
    yield _share("Unrelated alerts folded", len(folded), len(unrelated))
    yield _share("  into another's incident", len(score.joined), len(unrelated))
    yield _share("  as the root of a fault's alerts", len(score.took_followers), len(unrelated))
    for kind in (Kind.CHRONIC, Kind.NOISE):
        of_kind = {each for each in unrelated if next(iter(each.causes)).kind is kind}
        yield _share(f"  {kind}", len(of_kind & folded), len(of_kind))

    seen = [fault.kind for fault, problems in score.truth.problems_of.items() if problems]
    causes = sum(each is not Kind.CHRONIC for each in seen)
    yield from _messages("Messages at a Slack webhook", score.traffic, causes)
    kinds = Counter(
        "+".join(sorted({each.kind for each in notices})) + (" (several)" * (len(notices) > 1))
        for notices in score.traffic.messages
    )
    yield from (f"    {count:>5,} {kind}" for kind, count in kinds.most_common())
    planted = sum(each in PLANTED for each in seen)
    yield from _messages("Messages about planted faults alone", score.planted_traffic, planted)
    yield from _bot_posts(score.bot_posts, score.traffic.openings)
    if score.unexplained:
        yield f"  Alerts that the world cannot explain: {sorted(score.unexplained)}"


def _time(minutes: float) -> str:
    """On the day that is scored, or else with the days from it."""
    day, seconds = divmod(round((minutes - rates.LIVE_FROM) * 60), rates.DAY * 60)
    clock = f"{seconds // 3_600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}({day:+}d)" if day else clock


def _runs(truth: Truth, name: str, around: float) -> str:
    runs = truth.runs.get(name, [])
    end = sum(each.ended_at <= around for each in runs) + 1
    shown = runs[max(0, end - _RUNS_SHOWN) : end]
    told = (f"{e.status} {_time(e.started_at)}-{_time(e.ended_at)}" for e in shown)
    return f"      {name}: {', '.join(told)}"


def _miss(truth: Truth, title: str, verdict: Verdict) -> Iterator[str]:
    problem, root = verdict.problem, verdict.root
    yield (
        f"  {title}: {' '.join(problem.subject)}, from {_time(problem.opened_at)}, "
        f"read at {_time(verdict.read_at)}"
    )
    names = [problem.subject.name, root.name]
    for fault in problem.causes:
        repair = "" if fault.kind is Kind.CHRONIC else f" to {_time(fault.repaired_at)}"
        yield f"    true cause: {fault}, {_time(fault.begins_at)}{repair}"
        names += [fault.job.name, (fault.check or fault.job).name]
    if chosen := truth.problem_at(root, verdict.read_at):
        causes = "; ".join(map(str, chosen.causes))
        yield f"    Tocsin's root: {' '.join(root)}, from {_time(chosen.opened_at)} ({causes})"
    # A test's name and a table's begin with their job's.
    jobs = [each.partition("_t")[0] for each in names]
    for name in sorted({*names, *jobs} & truth.runs.keys()):
        yield _runs(truth, name, problem.opened_at)


def misses(score: Score) -> Iterator[str]:
    for title, verdicts in (
        ("Wrong root", score.caused),
        ("Unrelated, but folded", score.joined),
        ("Follows an unrelated alert", score.took_followers),
    ):
        for verdict in verdicts.values():
            if not verdict.is_right:
                yield from _miss(score.truth, title, verdict)
