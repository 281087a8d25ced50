"""Activity, insights, rules, deliveries and settings."""

from datetime import UTC, datetime, timedelta

from benchmarks.wide.shapes import dataset
from benchmarks.wide.stopwatch import SOME, at
from benchmarks.wide.visit import Visit

_EXPLANATION = """query ($event: ID!, $input: RuleCreateInput) {
  ruleExplanation(event: $event, input: $input) { explanation { sentence } }
}"""
# Documents that take no variables, each with a part of its answer that is never empty.
_PLAIN = {
    "Viewer": "viewer.name",
    "Start": "alertCounts.all",
    "PeopleChoices": "userSearch.nodes",
    "RecipientCandidates": "channels.nodes",
    "RulesDestinations": "channels.nodes",
    "RulesOffers": "ruleSources",
    "SettingsNamespaces": "namespaces.nodes",
    "SettingsTokens": "tokens.nodes",
    "SettingsUsers": "users.nodes",
    "SettingsTokenSuggestions": "dataSources.nodes",
    "SettingsChannels": "channels.nodes",
    "SettingsFailedDeliveries": "deliveries.totalCount",
    "SettingsFollowedViews": "",
    "SettingsMyRecipients": "myRecipients",
    "SettingsAllRecipients": "allRecipients.nodes",
    "SettingsGeneral": "environments",
    "SettingsSending": "settings",
    "SettingsIngestionProblems": "ingestionProblems",
    "SettingsSources": "dataSources.nodes",
}


async def _activity(visit: Visit) -> None:
    long_ago = (datetime.now(UTC) - timedelta(days=3)).isoformat()
    for name, (wanted, rows) in {
        "everything": ({}, SOME),
        "a rare kind": ({"kinds": ["SCHEMA_BROKEN"]}, 1),
        "a kind that never was": ({"kinds": ["TASK_CLOSED"]}, 0),
        "a source that never was": ({"sources": ["GLOSSARY"]}, 0),
        "by a user who did nothing": ({"actorIds": [visit.ids["user"]]}, 0),
        "by people": ({"isBot": False}, SOME),
        "until long ago": ({"until": long_ago}, 0),
        "a rare kind on the noisy table": (
            {"entityIds": [visit.ids["noisy"]], "kinds": ["ENTITY_CREATED"]},
            1,
        ),
    }.items():
        await visit.console(
            f"ActivityList: {name}", {"activity.nodes.#": rows}, "platform", filter=wanted
        )


async def _insights(visit: Visit) -> None:
    counted, today = {"insights.total.alertCount": SOME}, datetime.now(UTC).date()
    await visit.console("InsightsPage: a month", counted, "platform", period="DAY")
    first_day = (today - timedelta(days=365)).isoformat()
    await visit.console("InsightsPage: a year", counted, period="WEEK", firstDay=first_day)
    wanted = {"tagIds": [visit.ids["rare_tag"]]}
    await visit.console("InsightsPage: a rare tag", counted, period="DAY", filter=wanted)


async def _rules(visit: Visit) -> None:
    draft = {"name": "draft", "destinations": [{"channelId": visit.ids["everything"]}]}
    for name, (source, condition) in {
        "everything": ("ALL", None),
        "one owner's jobs": ("PIPELINE", {"ownerNames": ["team_1"]}),
        "alerts above the hub": ("ALERT", {"upstreamOf": [dataset("hub")]}),
    }.items():
        rule = {
            **draft,
            "source": source,
            "filters": [{"condition": condition}] if condition else [],
        }
        matched = {"ruleBacktest.userErrors": [], "ruleBacktest.backtest.matchCount": SOME}
        await visit.console(f"RulesBacktest: {name}", matched, input=rule)
    event = at(
        await visit.server.query("{ activity { nodes { event } } }"), "activity.nodes.0.event"
    )
    explained = {"ruleExplanation.explanation.sentence": SOME}
    await visit.ask("ruleExplanation", _EXPLANATION, explained, event=event, input=rule)


async def _deliveries(visit: Visit) -> None:
    for name, (wanted, rows) in {
        "of one alert": ({"alertIds": [visit.ids["load_hub alert"]]}, SOME),
        "a failure that never was": ({"failures": ["TLS_FAILED"]}, 0),
        "an address": ({"address": "nobody@example.com"}, 0),
        "everything": ({}, SOME),
        "failed": ({"statuses": ["FAILED"]}, SOME),
    }.items():
        expected = {"deliveries.nodes.#": rows}
        found = await visit.console(f"SettingsDeliveries: {name}", expected, filter=wanted)
    visit.ids["failed delivery"] = at(found, "deliveries.nodes.0.id")
    await visit.console(
        "SettingsAttempts", {"node.attempts": SOME}, id=visit.ids["failed delivery"]
    )


async def measure(visit: Visit) -> None:
    for name, path in _PLAIN.items():
        await visit.console(name, {path: SOME})
    for part in (_activity, _insights, _rules, _deliveries):
        await part(visit)
