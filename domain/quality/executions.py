"""Gathers test results until their execution ends, and then has them judged together."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from domain.alerts.heads import Heads
from domain.alerts.holds import Holds
from domain.alerts.ledger import Entry, Ledger
from domain.catalog.relations import Relations
from domain.quality.scoring import Scorer
from domain.state.change import Change
from model.alerts import AlertType
from model.catalog import EntityKind
from model.suites import Execution, ExecutionEnded, ExecutionPart, Result, SuiteRun
from persistence import executions


class Executions:
    def __init__(self, change: Change, ledger: Ledger, holds: Holds, heads: Heads) -> None:
        self._change, self._ledger, self._holds, self._heads = change, ledger, holds, heads
        self._relations = Relations(change.mirror, change.records)
        # Each with the alert changes of its slice.
        self._new: list[tuple[ExecutionPart, list[Entry]]] = []
        self._ending: dict[int, list[ExecutionPart]] = {}
        self._maybe_stored: set[int] = set()
        self._gathered_into: dict[int, int] = {}
        self._runs: dict[int, list[SuiteRun]] = {}

    def add(self, execution: Execution, entries: list[Entry], is_whole: bool) -> None:
        """Take the results of the slice just stored. `is_whole`: no other belongs with it."""
        if results := self._heads.take_results():
            number, now = secrets.randbits(53), self._change.now
            part = ExecutionPart(execution.key, number, execution.name, now, tuple(results))
            self._new.append((part, entries))
        if execution.is_finished and (results or not is_whole):
            self.end(execution.key, is_whole)
            self._maybe_stored.update(execution.gathers)
            self._gathered_into |= dict.fromkeys(execution.gathers, execution.key)

    def _ending_with(self, part: ExecutionPart) -> list[ExecutionPart] | None:
        return self._ending.get(self._gathered_into.get(part.key, part.key))

    def end(self, key: int, is_whole: bool = False) -> None:
        self._ending[key] = []
        if not is_whole:
            self._maybe_stored.add(key)

    def _by_suite(self, results: Iterable[Result]) -> dict[int, list[Result]]:
        found, entities = defaultdict(list), self._change.records.entities
        for result in results:
            for suite in self._relations.groups_of(entities[result.test_id], EntityKind.TEST_SUITE):
                found[suite.id].append(result)
        return found

    async def judge(self) -> None:
        """Before the alert changes are logged."""
        if not (self._new or self._ending):
            return
        for part, entries in self._new:
            in_suites = {r.test_id for each in self._by_suite(part.results).values() for r in each}
            for entry in entries:
                if entry.after.test_id in in_suites:
                    entry.marks["awaits_execution"] = True
        stored = await executions.take(self._change.sql, self._maybe_stored)
        for part in (*stored, *(part for part, _ in self._new)):
            if (ending := self._ending_with(part)) is not None:
                ending.append(part)
        everything: list[Result] = []
        for key, parts in self._ending.items():
            latest = _latest(result for part in parts for result in part.results)
            everything += latest
            by_suite = self._by_suite(latest)
            await self._heads.load(by_suite)
            self._runs[key] = [
                SuiteRun(suite_id, parts[0].name, tuple(results), self._streak(suite_id, results))
                for suite_id, results in by_suite.items()
            ]
        await self._note_that_suites_ran()
        await Scorer(self._change, self._ledger, self._holds, self._relations).rescore(everything)

    def _streak(self, suite_id: int, results: Iterable[Result]) -> tuple[int, int]:
        has_failure = any(each.severity and not each.is_halted for each in results)
        return self._heads.count_suite_run(suite_id, has_failure)

    async def _note_that_suites_ran(self) -> None:
        """A suite that could not execute has recovered once any of its checks can."""
        ran_at: dict[int, datetime] = {}
        for run in (run for runs in self._runs.values() for run in runs):
            if times := [each.at for each in run.results if not each.could_not_execute]:
                ran_at[run.suite_id] = min(times)
        for suite_id, at in ran_at.items():
            await self._heads.recover(suite_id, AlertType.FAILED_JOB, at)

    def log(self) -> None:
        """After the alert changes are logged."""
        change = self._change
        for part, entries in self._new:
            waiting = tuple(e.position for e in entries if e.marks.get("awaits_execution"))
            if (ending := self._ending_with(part)) is not None:
                ending.append(replace(part, positions=waiting))
            else:
                executions.put(change.writes, replace(part, positions=waiting))
        for key, parts in self._ending.items():
            positions = sorted(position for part in parts for position in part.positions)
            positions += [change.log(run, run.suite_id) for run in self._runs[key]]
            if positions:
                change.log(ExecutionEnded(tuple(positions)))


def _latest(results: Iterable[Result]) -> list[Result]:
    """A test that was tried twice got worse if either try did."""
    latest: dict[int, Result] = {}
    for result in sorted(results, key=lambda each: each.at):
        earlier = latest.get(result.test_id)
        is_worse = result.severity is not None and earlier is not None and earlier.is_worse
        latest[result.test_id] = replace(result, is_worse=True) if is_worse else result
    return list(latest.values())
