"""Calling ODD's REST API as its scripts do."""

from tests.odd import column, oddrn

PAGE = {"page": 1, "size": 100}


async def call(caller, method, path, body=None, **query):
    headers = {"X-API-Key": caller.token} if caller.token else {}
    server = caller.server
    return await server.http.request(
        method, server.url + path, params=query, json=body, headers=headers
    )


async def read(caller, path, **query):
    reply = await call(caller, "GET", path, **query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def names(alerts):
    return [each["data_entity"]["external_name"] for each in alerts]


async def listed(caller, **query):
    return names(await read(caller, "/api/alerts/list", **PAGE | query))


def statistics(name, **nulls):
    fields = {
        column(name, each)["oddrn"]: {"complex_stats": {"nulls_count": count, "unique_count": 4}}
        for each, count in nulls.items()
    }
    return {"dataset_oddrn": oddrn(name), "fields": fields}


def gauge(name, family, value, at=1, **labels):
    metric = {
        "labels": [{"name": key, "value": each} for key, each in labels.items()],
        "metric_points": [{"timestamp": at, "gauge_value": {"value": value}}],
    }
    families = [{"name": family, "type": "GAUGE", "unit": "", "metrics": [metric]}]
    return {"oddrn": oddrn(name), "metric_families": families}
