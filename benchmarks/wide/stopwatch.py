"""Times work by the clock and by the processor, and notes the answers that are wrong."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# A path through an answer, such as "page.nodes.0.id" or "nodes.#" for a length, and its value.
Expected = Mapping[str, object]
# As an expected value: anything but null, zero, false or empty.
SOME = object()


def at(answer: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        answer = len(answer) if step == "#" else answer[int(step) if step.isdecimal() else step]
    return answer


def _check(answer: Any, expected: Expected) -> None:
    for path, value in expected.items():
        found = at(answer, path)
        if not (bool(found) if value is SOME else found == value):
            raise RuntimeError(
                f"{path} is {found!r}" + ("" if value is SOME else f", not {value!r}")
            )


def _family(pid: int) -> Iterator[int]:
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in children.read_text().split():
                yield from _family(int(child))


def _cpu_ms(pid: int) -> float:
    """Of a process and its descendants. Those that have ended count in steps of 10 ms."""
    total = 0.0
    for each in _family(pid):
        with suppress(OSError):
            ended = Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[13:15]
            # Linux's id for the processor clock of a whole process.
            total += time.clock_gettime(~each << 3 | 2) * 1_000 + sum(map(int, ended)) * 10
    return total


@dataclass
class Timing:
    wall_ms: list[float] = field(default_factory=list)
    cpu_ms: list[float] = field(default_factory=list)


class Stopwatch:
    def __init__(self, server_pid: int) -> None:
        self._pid = server_pid
        # By interface and name.
        self.timings: defaultdict[tuple[str, str], Timing] = defaultdict(Timing)
        self.faults: dict[tuple[str, str], str] = {}

    @contextmanager
    def noting_faults(self, case: tuple[str, str]) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, LookupError, TypeError, ValueError, TimeoutError) as fault:
            self.faults[case] = f"{type(fault).__name__}: {fault}"

    async def time(
        self,
        case: tuple[str, str],
        work: Callable[[], Awaitable[Any]],
        expected: Expected,
        rounds: int,
    ) -> Any:
        """The last answer, or None if it failed. The embedded Postgres is the server's child."""
        answer = None
        with self.noting_faults(case):
            for _ in range(rounds):
                used, began = _cpu_ms(self._pid), time.perf_counter()
                answer = await work()
                self.timings[case].wall_ms.append((time.perf_counter() - began) * 1_000)
                self.timings[case].cpu_ms.append(max(0, _cpu_ms(self._pid) - used))
                _check(answer, expected)
        return answer
