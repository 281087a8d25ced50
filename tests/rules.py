"""Writing rules, and asking what they make of events."""

from api.graphql import SCHEMA
from tests.checking import bodies
from tests.harness import ERRORS
from tests.odd import SOURCE, oddrn

BACKTEST = """backtest {
  since isCutShort isEstimate matchCount messageCount days { day messageCount }
  samples { event summary }
  destinations { channel { name } user { name } address messageCount days { day messageCount } }
}"""
EXPLANATION = "explanation { isMatch stage clauseIndex sentence }"


def has(join="AND", **condition):
    return {"condition": condition, "join": join}


def lacks(join="AND", **condition):
    return {**has(join, **condition), "effect": "EXCLUDE"}


def on(*statuses):
    return {"triggers": [has(runStatuses=statuses)]}


FAILURES = on("FAILED")


def _destination(to):
    """A relation, a person, a receiver, or a destination as the API takes it."""
    if isinstance(to, str):
        return {"relation": to}
    if isinstance(to, dict):
        return to
    return {"userId": to.user_id} if hasattr(to, "user_id") else {"channelId": to.id}


def draft(source, *to, name="rule", **rest):
    destinations = [*map(_destination, to or ["ADMINS"])]
    return {"name": name, "source": source, "destinations": destinations, **rest}


async def add_rule(caller, source, *to, **rest):
    return (await caller.do("ruleCreate", "rule { id }", input=draft(source, *to, **rest)))["id"]


async def change_rule(caller, rule_id, **changes):
    version = (await caller.node(rule_id, "Rule", "version"))["version"]
    await caller.do("ruleUpdate", id=rule_id, input={"expectedVersion": version, **changes})


async def ask(caller, field, selection, **arguments):
    declared = SCHEMA._schema.query_type.fields[field].args
    variables = ", ".join(f"${name}: {declared[name].type}" for name in arguments)
    given = ", ".join(f"{name}: ${name}" for name in arguments)
    document = f"query ({variables}) {{ {field}({given}) {{ {selection} {ERRORS} }} }}"
    return await caller.query(document, **arguments)


async def backtest(caller, rule, **since):
    payload = await ask(caller, "ruleBacktest", BACKTEST, input=rule, **since)
    assert payload["userErrors"] == []
    return payload["backtest"]


async def explain(caller, event, **rule):
    payload = await ask(caller, "ruleExplanation", EXPLANATION, event=event, **rule)
    assert payload["userErrors"] == [], rule
    return payload["explanation"]


async def latest_event(caller, **wanted):
    document = "query ($it: ActivityFilter) { activity(filter: $it, first: 1) { nodes { event } } }"
    return (await caller.query(document, it=wanted))["nodes"][0]["event"]


async def heard(notifying, hook):
    """The sentences that a webhook got since this was last asked, in order."""
    return [each["sentence"] for each in await bodies(notifying, hook)]


async def set_tags(caller, name, *tags):
    await caller.do("entityTagsSet", entityId=await caller.id_of(name), tagNames=tags)


async def set_owners(caller, name, *owners):
    await caller.do("entityOwnersSet", entityId=await caller.id_of(name), ownerNames=owners)


def group(name, kind, members=()):
    block = {"entities_list": [*map(oddrn, members)]}
    short = name.rpartition("/")[2]
    return {"oddrn": oddrn(name), "name": short, "type": kind, "data_entity_group": block}


async def validate(caller, contract, target, *failed_clauses, **fields):
    """A contract's result, a second later."""
    clock = caller.server.clock
    clock.advance(seconds=1)
    given = {
        "dataSourceOddrn": SOURCE,
        "contractOddrn": oddrn(contract),
        "name": contract,
        "targetOddrn": oddrn(target),
        "runId": clock.now.isoformat(),
        "endedAt": clock.now.isoformat(),
        "failedClauses": [{"name": each} for each in failed_clauses],
    }
    await caller.do("contractResultReport", input=given | fields)
