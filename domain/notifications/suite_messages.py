"""Applies suites' policies to one execution, and makes one message of each suite's run."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from domain.alerts.wording import short_name
from domain.notifications.notices import Reader
from domain.notifications.round import Round, Routing, Subject
from domain.notifications.verdicts import judge
from domain.quality import check_wording, suite_rules
from model.alerts import Alert, AlertType, Occurrence, RunDetails
from model.catalog import Entity, EntityKind
from model.channels import ChannelKind
from model.events import Event
from model.ids import public_id
from model.messages import CheckFacts, CheckStatus, Notice, NoticeKind, SuiteFacts
from model.routing import Audience, AudienceKind, Reason, Verdict
from model.shapes import Link
from model.suites import Result, SuiteRun

_LISTED = (Reason.TOLD, Reason.REPEAT, Reason.FLAPPING, Reason.ACKNOWLEDGED, Reason.SAME_INCIDENT)
_NOT_FOR_CLEAN_RUNS = (AudienceKind.VIEW_FOLLOWER, AudienceKind.NAMESPACE_OWNER)


class _Line(NamedTuple):
    kind: NoticeKind
    alert: Alert
    latest: Occurrence | None
    is_news: bool

    @property
    def urgency(self) -> tuple[bool, bool, int]:
        """A long list is cut, so new failures lead, and the worst of them."""
        is_open = self.alert.is_open
        return self.is_news, is_open, self.alert.severity.rank if is_open else 0

    @property
    def failure(self) -> RunDetails | None:
        details = self.latest.details if self.latest and self.alert.is_open else None
        return details if isinstance(details, RunDetails) else None


class _Run:
    def __init__(self, event: Event, run: SuiteRun, suite: Entity, gate: suite_rules.Gate) -> None:
        self.event, self.name, self.results = event, run.name, run.results
        self.suite, self.gate = suite, gate
        self.bundle = f"run:{event.position}"
        # By destination.
        self.lines: defaultdict[str, dict[int, _Line]] = defaultdict(dict)
        self.told: dict[str, Audience] = {}
        self.verdicts: dict[Audience, Verdict] = {}


class SuiteMessages:
    """Without runs, it applies the policies to a failure that came outside any."""

    def __init__(self, this_round: Round, runs: Sequence[Event] = ()) -> None:
        self._round = this_round
        self._records = records = this_round.store.mirror.records
        self._runs: list[_Run] = []
        self._runs_of: defaultdict[int | None, list[_Run]] = defaultdict(list)
        self._results: dict[int | None, Result] = {}
        self._seen_ids: set[int] = set()
        for event in runs:
            body = event.body
            assert isinstance(body, SuiteRun)
            gate = suite_rules.Gate(records.suite_policy(body.suite_id), body.results)
            self._runs.append(run := _Run(event, body, records.entities[body.suite_id], gate))
            for result in body.results:
                self._runs_of[result.test_id].append(run)
                self._results[result.test_id] = result

    def result_of(self, alert: Alert) -> Result | None:
        return self._results.get(alert.test_id)

    def take_worsening(self, alert: Alert) -> bool:
        """Whether its test got worse in this execution. That is news once for each alert."""
        result, is_first = self.result_of(alert), alert.id not in self._seen_ids
        if result:
            self._seen_ids.add(alert.id)
        return result is not None and result.is_worse and is_first

    def why_quiet(self, alert: Alert) -> Reason | None:
        reporter = self._records.entities[alert.test_id or alert.entity_id]
        if alert.type is AlertType.FAILED_JOB and reporter.kind is EntityKind.TEST_SUITE:
            return suite_rules.Gate(self._records.suite_policy(reporter.id)).why_quiet(None)
        if alert.type is not AlertType.FAILED_DQ_TEST:
            return None
        if result := self.result_of(alert):
            gates = [run.gate for run in self._runs_of[alert.test_id]]
            return suite_rules.why_quiet(gates, result.severity or alert.severity)
        suites = self._round.audiences.relations.groups_of(reporter, EntityKind.TEST_SUITE)
        gates = [suite_rules.Gate(self._records.suite_policy(suite.id)) for suite in suites]
        return suite_rules.why_quiet(gates, alert.severity)

    def _takes_whole(self, run: _Run, audience: Audience) -> bool:
        """Of webhooks, only one that is linked. The others get each alert."""
        kind = self._round.audiences.kind_of_channel(audience)
        is_linked = audience.channel_id in run.gate.policy.channel_ids
        return kind.is_for_people or (is_linked and kind is ChannelKind.WEBHOOK)

    def _run_for(self, alert: Alert, audience: Audience) -> _Run | None:
        def preference(run: _Run) -> tuple[bool, bool, bool]:
            policy = run.gate.policy
            return policy.is_enabled, audience.channel_id in policy.channel_ids, policy.version > 0

        runs = (
            run for run in self._runs_of.get(alert.test_id, ()) if self._takes_whole(run, audience)
        )
        return max(runs, key=preference, default=None)

    def bundle_for(self, alert: Alert, audience: Audience) -> str | None:
        run = self._run_for(alert, audience)
        return run.bundle if run else None

    def note(
        self, kind: NoticeKind, alert: Alert, latest: Occurrence | None, found: Sequence[Verdict]
    ) -> None:
        """A check that still fails is listed beside the news, and is no news itself."""
        for verdict in found:
            audience, is_news = verdict.audience, verdict.reason is Reason.TOLD
            for run in self._runs_of.get(alert.test_id, ()):
                if is_news or audience not in run.verdicts:
                    run.verdicts[audience] = verdict
            run_ = self._run_for(alert, audience) if verdict.reason in _LISTED else None
            if run_ and (destination := audience.destination):
                lines = run_.lines[destination]
                was_news = alert.id in lines and lines[alert.id].is_news
                lines[alert.id] = _Line(
                    kind, alert, latest, was_news or verdict.reason is not Reason.REPEAT
                )
                if (
                    verdict.delivery_id
                    and self._round.delivery(verdict.delivery_id).bundle == run_.bundle
                ):
                    run_.told.setdefault(destination, audience)

    def finish(self) -> None:
        for run in self._runs:
            is_clean = suite_rules.is_reported_clean(run.gate.policy, run.results)
            for destination, audience in run.told.items():
                # A lone check's own message says more than a list of one.
                is_for_people = self._round.audiences.kind_of_channel(audience).is_for_people
                if len(run.lines[destination]) > 1 or is_clean or not is_for_people:
                    self._deliver(run, audience)
            if is_clean:
                self._report_clean(run)
            self._round.decide(run.event.position, "SUITE_RAN", list(run.verdicts.values()))

    def _report_clean(self, run: _Run) -> None:
        audiences, circumstances = self._round.audiences, self._round.circumstances(run.event)
        for audience in audiences.of_failure(run.event.position, [run.suite]):
            if (
                audiences.kind_of_channel(audience).takes_only_alerts
                or audience.kind in _NOT_FOR_CLEAN_RUNS
            ):
                continue
            channel = self._records.channels.get(audience.channel_id)
            hidden = audiences.sight_of(audience).hidden.ids
            is_visible = run.suite.id not in hidden and any(
                r.test_id not in hidden for r in run.results
            )
            reason = judge(audience, channel, is_visible, circumstances)
            if reason is not Reason.TOLD or audience.destination is None:
                run.verdicts[audience] = Verdict(audience, reason)
            elif audience.destination not in run.told:
                run.told[audience.destination] = audience
                run.verdicts[audience] = Verdict(audience, reason, self._deliver(run, audience))
            elif audience not in run.verdicts:
                run.verdicts[audience] = Verdict(audience, Reason.TOLD_ANOTHER_WAY)

    def _deliver(self, run: _Run, audience: Audience) -> int:
        lines = sorted(
            run.lines[audience.destination or ""].values(), key=lambda it: it.urgency, reverse=True
        )
        about = [run.suite] if self._round.audiences.sees(audience, run.suite) else []
        subject = Subject(partial(self._notice, run, lines))
        return self._round.deliver(audience, about, subject, Routing(run.bundle))

    def _check(self, line: _Line, at: datetime, reader: Reader) -> CheckFacts:
        alert, notices = line.alert, self._round.notices
        test = self._records.entities[alert.test_id or 0]
        status = CheckStatus.FAILED if line.is_news else CheckStatus.STILL_FAILING
        return CheckFacts(
            entity_ids=alert.entity_ids,
            name=short_name(test),
            status=status if alert.is_open else CheckStatus[line.kind],
            sentence=alert.summary if alert.is_open else notices.sentence(line.kind, alert, reader),
            url=notices.link_to(alert).url,
            severity=alert.severity if alert.is_open else None,
            failing_for=at - alert.opened_at if alert.is_open else None,
            alert_id=public_id(Alert, alert.id),
            figures=reader.figures(line.failure.measurement) if line.failure else None,
            is_escalated=line.kind is NoticeKind.ESCALATED,
        )

    def _still_failing(self, run: _Run, reader: Reader) -> int:
        """Of the suite's checks that were not in this run."""
        faults, hidden = self._round.store.mirror.faults, reader.sight.hidden.ids
        ran = {each.test_id for each in run.results}
        rest = (each.id for each in self._round.audiences.relations.members_of(run.suite))
        return sum(
            any(fault.is_open and not fault.is_held for fault in faults.of_test(each))
            for each in rest
            if each not in ran and each not in hidden
        )

    def _links(self, suite: Entity | None, lines: Sequence[_Line]) -> tuple[Link, ...]:
        links = [self._round.notices.link_to(suite)] if suite else []
        logs = (line.failure.log_url for line in lines if line.failure)
        if log := next(filter(None, logs), None):
            links.append(Link("Run log", log))
        if lines and (leading := lines[0].alert).is_open:
            entities = self._records.entities
            about = (entities.get(leading.test_id), entities[leading.entity_id], suite)
            if runbook := next((it.runbook_url for it in about if it and it.runbook_url), None):
                links.append(Link("Runbook", runbook))
        return tuple(links)

    def _notice(self, run: _Run, lines: Sequence[_Line], reader: Reader) -> Notice:
        notices, hidden = self._round.notices, reader.sight.hidden.ids
        results = [each for each in suite_rules.counted(run.results) if each.test_id not in hidden]
        failed = sum(each.severity is not None for each in results)
        suite = reader.sight.only(run.suite)
        name = f"Suite {short_name(suite)}" if suite else "A suite"
        if results and all(each.could_not_execute for each in results):
            sentence = f"{name} could not run."
        else:
            sentence = f"{name}: {check_wording.tally(failed, len(results))}."
        if not failed and (others := self._still_failing(run, reader)):
            sentence += (
                f" {others:,} that did not run {'is' if others == 1 else 'are'} still failing."
            )
        trigger = next((line.failure.trigger for line in lines if line.failure), None)
        return Notice(
            kind=NoticeKind.SUITE_FAILED if failed else NoticeKind.SUITE_PASSED,
            at=run.event.at,
            sentence=sentence,
            entity=notices.of_suite(suite, [line.alert for line in lines], reader),
            links=self._links(suite, lines),
            suite=SuiteFacts(run.name, len(results), failed, trigger),
            checks=tuple(self._check(line, run.event.at, reader) for line in lines),
        )
