"""Registering data sources, and what a token may say for them."""

from collections.abc import Sequence

from msgspec.structs import replace

from domain.catalog.homes import home_of, move_under, restricted_around
from domain.state.change import Change
from domain.state.records import Records
from model.access import Token
from model.catalog import HANDMADE_SOURCE_ODDRN, DataSource, Entity, Namespace
from model.environments import split_environment
from model.reports import Problem, SourceReport


def may_write_to(token: Token, source_oddrn: str | None) -> bool:
    return source_oddrn != HANDMADE_SOURCE_ODDRN and token.covers(source_oddrn)


def is_anothers(records: Records, token: Token, oddrn: str) -> bool:
    home = home_of(records, oddrn)
    return home is not None and not token.covers(home.oddrn)


def may_describe(records: Records, token: Token, oddrn: str, is_test: bool = False) -> bool:
    """Another source's table may be described, unless it is restricted. Its tests may not be."""
    if not is_anothers(records, token, oddrn):
        return True
    entity, home = records.entities.find(oddrn), home_of(records, oddrn)
    namespace = records.namespace_of(entity or Entity(0, oddrn, home.id if home else None))
    return not (is_test or (namespace and namespace.is_restricted))


def _is_restricted(change: Change, namespace_id: int | None) -> bool:
    namespace = change.records.namespaces.get(namespace_id)
    return bool(namespace and namespace.is_restricted)


def _namespace_of_new(change: Change, token: Token, report: SourceReport) -> int | None:
    if enclosing_id := restricted_around(change.records, report.oddrn):
        return enclosing_id
    # Or it would stay open when production's namespace is restricted.
    production = change.records.sources.find(split_environment(report.oddrn)[0])
    if production and production.namespace_id and not _is_restricted(change, token.namespace_id):
        return production.namespace_id
    if token.namespace_id or not report.namespace_name:
        return token.namespace_id
    return change.ids_of(Namespace, [report.namespace_name])[0]


def _refusal(change: Change, token: Token, report: SourceReport) -> str | None:
    if not may_write_to(token, report.oddrn):
        return "This token may not write to this data source."
    named = change.records.namespaces.find(report.namespace_name)
    is_new = change.records.sources.find(report.oddrn) is None
    if is_new and named and named.is_restricted and not (token.user_id or token.namespace_id):
        return "This token may not put a data source in that namespace."
    return None


def register(change: Change, token: Token, reports: Sequence[SourceReport]) -> list[Problem]:
    """A known source changes only its name and description."""
    problems, created = [], []
    for report in reports:
        if refusal := _refusal(change, token, report):
            problems.append(Problem(report.place, refusal, report.oddrn, is_forbidden=True))
        elif known := change.records.sources.find(report.oddrn):
            change.save(replace(known, name=report.name, description=report.description))
        else:
            namespace_id = _namespace_of_new(change, token, report)
            source = DataSource(
                change.new_record_id(), report.oddrn, report.name, report.description, namespace_id
            )
            created.append(change.save(source))
    if created:
        move_under(change, created)
    return problems
