"""Setting and reading recipients, as a client does."""

from model.channels import Channel, ChannelKind
from model.ids import public_id

CONFIG = "version count recipients { name scopes minimumDrop }"


def row(*scopes, drop=None, **target):
    return {"target": target, "scopes": scopes, "minimumDrop": drop}


async def config_of(caller, name, selection=CONFIG):
    return (await caller.entity(name, f"recipientConfig {{ {selection} }}"))["recipientConfig"]


async def rows_of(caller, name):
    found = (await config_of(caller, name))["recipients"]
    return {each["name"]: (*each["scopes"], each["minimumDrop"]) for each in found}


async def try_setting(caller, name, *rows):
    """Each error as its code and its path within the list."""
    entity = await caller.entity(name, "id recipientConfig { version }")
    given = {"expectedVersion": entity["recipientConfig"]["version"], "recipients": rows}
    payload = await caller.attempt("recipientsSet", entityId=entity["id"], input=given)
    return [(each["code"], ".".join(each["field"][2:])) for each in payload["userErrors"]]


async def set_rows(caller, name, *rows):
    assert await try_setting(caller, name, *rows) == []


async def stored_channel(server, name, kind=ChannelKind.WEBHOOK):
    async with server.service.store.change() as change:
        channel = change.save(
            Channel(change.new_record_id(), name, kind, None, (), 0, is_paused=True)
        )
    return public_id(Channel, channel.id)
