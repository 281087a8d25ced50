"""The grocer's catalog, teams, channels and rules."""

from typing import NamedTuple

from api.demo import estate
from api.demo.calls import Caller
from api.demo.estate import ANALYTICS, FINANCE, GROWTH, LOGISTICS, PLATFORM
from api.demo.parts import Source

# Forecasting has no channel and nobody on call, so its failures reach nobody.
_SLACK_CHANNELS = {
    PLATFORM: "#platform-alerts",
    ANALYTICS: "#analytics-alerts",
    FINANCE: "#finance-data",
    GROWTH: "#growth-data",
    LOGISTICS: "#logistics-ops",
}
# It has teams both upstream and downstream of it.
_VISITORS_TEAM = ANALYTICS


class Staff(NamedTuple):
    producers: dict[Source, Caller]
    # By team.
    on_call: dict[str, Caller]
    user_ids: dict[str, str]

    async def invite_the_visitor(self, admin: Caller) -> str:
        invitation = await admin.do("userInvite", "url", id=("ID", self.user_ids[_VISITORS_TEAM]))
        return str(invitation["url"])


async def _producer(admin: Caller, source: Source) -> Caller:
    described = {"oddrn": source.oddrn, "name": source.name, "namespace_name": source.namespace}
    await admin.post("/ingestion/datasources", {"items": [described]})
    wanted = ("IngestionTokenCreateInput", {"name": source.name})
    producer = admin.using(
        (await admin.do("ingestionTokenCreate", "secret", input=wanted))["secret"]
    )
    items = [part.declared() for part in estate.PARTS if part.source == source]
    await producer.post("/ingestion/entities", {"data_source_oddrn": source.oddrn, "items": items})
    return producer


async def _user(admin: Caller, team: str) -> str:
    user = {
        "name": f"{team} on-call",
        "role": "ADMIN" if team == _VISITORS_TEAM else "EDITOR",
        "email": f"{team.lower().replace(' ', '-')}@grocer.example",
        "ownerNames": [team],
    }
    created = await admin.do("userCreate", "user { id }", input=("UserCreateInput", user))
    return str(created["user"]["id"])


async def _signed_in(admin: Caller, user_id: str) -> Caller:
    name = ("String", "Demo")
    issued = await admin.do("userTokenCreate", "secret", userId=("ID", user_id), name=name)
    return admin.using(issued["secret"])


async def _channel(admin: Caller, name: str, destination: object, **options: object) -> str:
    channel = ("ChannelCreateInput", {"name": name, "destination": destination, **options})
    return str((await admin.do("channelCreate", "channel { id }", input=channel))["channel"]["id"])


def _clause(effect: str = "INCLUDE", **condition: object) -> dict[str, object]:
    return {"condition": condition, "effect": effect}


async def _add_rules(author: Caller, channel_ids: dict[str, str]) -> None:
    rules = (
        {
            "name": "Tier-1 jobs that fail or recover",
            "source": "PIPELINE",
            "filters": [_clause(tagNames=["tier-1"]), _clause("EXCLUDE", ownerNames=[PLATFORM])],
            "triggers": [_clause(runStatuses=["FAILED", "SUCCESS"])],
            "isOnChangeOnly": True,
            "destinations": [{"channelId": channel_ids[PLATFORM]}, {"relation": "OWNERS"}],
        },
        {
            "name": "Column changes in personal data",
            "source": "TABLE",
            "filters": [_clause(tagNames=["pii"])],
            "triggers": [_clause(schemaChanged=True)],
            "destinations": [{"relation": "DOWNSTREAM_OWNERS"}],
        },
        {
            "name": "Morning digest of failed tests",
            "source": "TEST_CASE",
            "triggers": [_clause(runStatuses=["FAILED"])],
            "destinations": [{"channelId": channel_ids[ANALYTICS]}],
            "digest": {"cron": "0 9 * * 1-5", "timeZone": "Europe/London"},
        },
    )
    for rule in rules:
        await author.do("ruleCreate", input=("RuleCreateInput", rule))


async def set_up(admin: Caller, sink_url: str) -> Staff:
    # To a job's watch, the days that the history skips would be lateness.
    await admin.do("settingsUpdate", input=("SettingsUpdateInput", {"watchesOverdue": False}))
    producers = {source: await _producer(admin, source) for source in estate.SOURCES}
    user_ids = {team: await _user(admin, team) for team in _SLACK_CHANNELS}
    on_call = {team: await _signed_in(admin, user_id) for team, user_id in user_ids.items()}
    slack = {"slackWebhook": {"url": f"{sink_url}/slack"}}
    channel_ids = {
        team: await _channel(admin, name, slack, ownerNames=[team])
        for team, name in _SLACK_CHANNELS.items()
    }
    pager = {"pagerDuty": {"routingKey": "0" * 32, "url": f"{sink_url}/pager"}}
    await _channel(admin, "Data on-call pager", pager, isDefault=True, minimumSeverity="CRITICAL")
    await _add_rules(on_call[_VISITORS_TEAM], channel_ids)
    return Staff(producers, on_call, user_ids)
