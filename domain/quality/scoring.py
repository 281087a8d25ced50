"""Scores again what an execution touched, logs each drop, and keeps QUALITY_DROP alerts in line."""

from collections.abc import Iterable

from msgspec.structs import replace

from domain.alerts import wording
from domain.alerts.holds import Holds
from domain.alerts.ledger import Ledger
from domain.catalog.relations import Relations
from domain.notifications.recipient_rules import live_rows
from domain.quality import score_rules
from domain.quality.scores import Measured, measure
from domain.state.change import Change
from model.alerts import AlertType, QualityDropDetails, StatusReason
from model.catalog import Entity, EntityKind
from model.quality import QualityDrop, QualityPoint, Scoring
from model.suites import Result
from persistence import quality

_TYPE = AlertType.QUALITY_DROP


class Scorer:
    def __init__(self, change: Change, ledger: Ledger, holds: Holds, relations: Relations) -> None:
        self._change, self._ledger, self._holds = change, ledger, holds
        self._relations = relations

    async def rescore(self, results: Iterable[Result]) -> None:
        """Old results alone, as from a collector's first run, only move the starting point."""
        change, entities = self._change, self._change.records.entities
        is_news: dict[int, bool] = {}
        for result in results:
            test = entities[result.test_id]
            rules = self._relations.groups_of(test, EntityKind.BUSINESS_RULE)
            for entity_id in (*test.dataset_ids, *(rule.id for rule in rules)):
                is_news[entity_id] = is_news.get(entity_id, False) or not result.is_old
        touched = [each for each in entities.each(sorted(is_news)) if not each.is_deleted]
        if not touched:
            return
        await change.writes.send(change.sql)
        earlier = {each.entity_id: each for each in await quality.scorings(change.sql, is_news)}
        all_measured = await measure(change.sql, self._relations, touched)
        await self._ledger.load(
            each.id
            for each in touched
            if change.records.recipient_configs.get(each.id)
            or (each.id in earlier and earlier[each.id].fell_from is not None)
        )
        for entity, measured in zip(touched, all_measured, strict=True):
            before = earlier.get(entity.id) or Scoring(entity.id, 0, None, {})
            fell_from, score = before.fell_from, measured.score
            if fell_from is not None and score is not None and score >= fell_from:
                self._ledger.close_open(entity.id, _TYPE, StatusReason.RECOVERED)
            # It is kept for an alert that a person may reopen, but a new alert has its own.
            floor = (fell_from or 0) if self._ledger.open_alerts(entity.id, _TYPE) else 0
            if score is not None and is_news[entity.id]:
                start = self._judge(entity, before, measured, score)
                fell_from = max(floor, start) if start else fell_from
            if score is not None and score != before.score:
                quality.put_point(change.writes, QualityPoint(entity.id, change.now, score))
            after = Scoring(entity.id, change.position, score, measured.credits, fell_from)
            quality.put_scoring(change.writes, after)

    def _judge(self, entity: Entity, before: Scoring, now: Measured, score: float) -> float | None:
        """Logs the drop, if it is one to anybody. Returns what it fell from, if that alerts."""
        change = self._change
        unexecuted = (each for each, credit in now.credits.items() if credit is None)
        drop = QualityDrop(
            score=score,
            previous_score=before.score,
            previous_position=before.position,
            failing=now.failing,
            unexecuted_ids=tuple(each for each in unexecuted if each not in before.credits),
        )
        rows = live_rows(change.records, change.records.recipient_config(entity.id))
        if score >= (before.score or 0) and not any(score_rules.fell_from(r, drop) for r in rows):
            return None
        drop = replace(drop, is_held=self._holds.is_held(_TYPE, entity))
        reached = (row for row in rows if score_rules.reaches_minimum(row, drop))
        start = max((score_rules.fell_from(row, drop) or 0 for row in reached), default=None)
        if drop.is_held or score_rules.is_explained(now.failing, before.credits, now.credits):
            start = None
        if start:
            seen = wording.quality_drop(entity, QualityDropDetails(start, score), change.now)
            drop = replace(drop, alert_id=self._ledger.observe(seen).id)
        change.log_edits()
        change.log(drop, entity.id)
        return start
