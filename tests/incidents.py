"""A small estate in which things fail, and the destinations that hear of it.

extract -> raw -> clean -> orders -> report
              \\-> export                        other
"""

import pytest

from tests.odd import SOURCE, job, oddrn
from tests.receivers import PagerDutyReceiver, SlackApiReceiver
from tests.recipient_rows import row, set_rows

VAULT = "//vault/host/v"
# A job upstream of `extract`, in a namespace that only the owner "spies" may see.
SECRET = f"{VAULT}/payroll"
JOBS = ("extract", "clean", "report", "export", "other")
INCIDENT = """
    id status severity summary cause alertCount openAlertCount isFlapping closedAt acknowledgedAt
    assignee { name } acknowledgedBy { name } rootCause { entity { name } }
"""


def headline(mail):
    return mail.text.splitlines()[0]


def root_of(incident):
    return incident["rootCause"] and incident["rootCause"]["entity"]["name"]


def actions(pager):
    """What took effect since this was last asked."""
    found = [each["event_action"] for each in pager.accepted]
    pager.accepted.clear()
    return found


class Estate:
    def __init__(self, notifying):
        self.notifying, self.admin, self.server = notifying, notifying.admin, notifying.server
        self.clock = self.server.clock

    async def build(self):
        await self.admin.ingest(
            job("extract", ["landing"], ["raw"], owner="ingest"),
            job("clean", ["raw"], ["orders"], owner="core"),
            job("report", ["orders"], owner="finance"),
            job("export", ["raw"]),
            job("other"),
        )

    async def add_secret(self):
        namespace = await self.admin.restrict(VAULT, ["spies"])
        await self.admin.ingest(job(SECRET, [], ["landing"], owner="spies"), source=VAULT)
        return namespace

    async def ran(self, status, *names, **fields):
        """One report, a second later."""
        self.clock.advance(seconds=1)
        now = self.clock.now.isoformat()
        fields = {"runId": now, "status": status, "startedAt": now, "endedAt": now, **fields}
        runs = [{"jobOddrn": oddrn(name), **fields} for name in names]
        source = VAULT if SECRET in names else SOURCE
        await self.admin.do("runsReport", input={"dataSourceOddrn": source, "runs": runs})

    async def fail(self, *names, **fields):
        await self.ran("FAILED", *names, **fields)

    async def succeed(self, *names):
        await self.ran("SUCCESS", *names)

    async def failed_earlier(self, name):
        """Reported now, of a run that ended before the tests' others."""
        self.clock.advance(hours=-3)
        then = self.clock.now.isoformat()
        self.clock.advance(hours=3)
        await self.fail(name, startedAt=then, endedAt=then)

    async def play(self, name, results, **fields):
        """Runs such as "FSF", each routed and sent before the next."""
        for result in results:
            await self.ran("FAILED" if result == "F" else "SUCCESS", name, **fields)
            await self.settle()

    async def settle(self, **time_to_pass):
        """Enough time passes that pacing holds nothing up."""
        await self.notifying.settle(**time_to_pass or {"seconds": 15})

    async def mails(self, **time_to_pass):
        await self.notifying.mailed(**time_to_pass or {"seconds": 15})
        return self.notifying.mails

    async def headlines(self, **time_to_pass):
        return [headline(each) for each in await self.mails(**time_to_pass)]

    async def mailed(self, **time_to_pass):
        return await self.notifying.mailed(**time_to_pass or {"seconds": 15})

    async def inbox(self, name="oncall", **options):
        destination = {"email": {"addresses": [f"{name}@example.com"]}}
        created = await self.notifying.channel(name, destination, **{"isDefault": True, **options})
        return created["channel"]["id"]

    async def pager(self, name="pager", **options):
        return await self.notifying.receiver(
            PagerDutyReceiver(clock=lambda: self.clock.now.timestamp()),
            name,
            lambda it: {"pagerDuty": {"routingKey": it.routing_key, "url": it.url}},
            **{"isDefault": True, **options},
        )

    async def bot(self, name="bot", **options):
        return await self.notifying.receiver(
            SlackApiReceiver(clock=lambda: self.clock.now.timestamp()),
            name,
            lambda it: {"slackBot": {"token": it.token, "channel": it.channel, "apiUrl": it.url}},
            **{"isDefault": True, **options},
        )

    async def follower_of(self, entity, name):
        person = await self.notifying.person(name)
        await set_rows(self.admin, entity, row("FAILURE", userId=person.user_id))
        return person

    async def pause(self, channel_id, is_paused=True):
        await self.admin.do("channelUpdate", id=channel_id, input={"isPaused": is_paused})

    async def escalate(self, channel_id, to_id, minutes=15):
        to = {"channelId": to_id, "afterMinutes": minutes}
        await self.admin.do("channelEscalationSet", id=channel_id, to=to)

    async def alert(self, name, selection="id", caller=None):
        """The job's latest."""
        found = await (caller or self.admin).alerts(selection=f"entity {{ oddrn }} {selection}")
        return next(each for each in found if each["entity"]["oddrn"] == oddrn(name))

    async def incident(self, name, selection=INCIDENT, caller=None):
        return (await self.alert(name, f"incident {{ {selection} }}", caller))["incident"]

    async def incident_id(self, name):
        return (await self.incident(name, "id"))["id"]

    async def work(self, mutation, name, caller=None, **arguments):
        """Calls a mutation on the incident of the job's latest alert."""
        selection, incident_id = f"incident {{ {INCIDENT} }}", await self.incident_id(name)
        return await (caller or self.admin).do(mutation, selection, id=incident_id, **arguments)

    async def by_hand(self, mutation, name):
        await self.admin.do(mutation, id=(await self.alert(name))["id"])

    async def merge(self, into, *names):
        ids = [await self.incident_id(name) for name in names]
        selection, into_id = f"incident {{ {INCIDENT} }}", await self.incident_id(into)
        return await self.admin.do("incidentsMerge", selection, intoId=into_id, ids=ids)

    async def split(self, *names):
        ids = [(await self.alert(name))["id"] for name in names]
        return await self.admin.do("incidentSplit", f"incident {{ {INCIDENT} }}", alertIds=ids)

    async def timeline(self, name, selection="kind", caller=None):
        """Oldest first. Of a single field, its values."""
        found = await self.incident(name, f"timeline {{ nodes {{ {selection} }} }}", caller)
        return [each.get(selection, each) for each in reversed(found["timeline"]["nodes"])]


@pytest.fixture
async def estate(notifying):
    built = Estate(notifying)
    await built.build()
    return built
