"""An entity's halts, which ODD calls its alert config."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict

from api.odd_rest.queries import ById, id_of, in_utc
from domain.access.session import Session
from domain.alerts import halting
from model.alerts import AlertType
from model.catalog import Entity
from model.halts import HaltConfig

_TYPES = {
    "failed_job_halt_until": AlertType.FAILED_JOB,
    "failed_dq_test_halt_until": AlertType.FAILED_DQ_TEST,
    "incompatible_schema_halt_until": AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA,
    "distribution_anomaly_halt_until": AlertType.DISTRIBUTION_ANOMALY,
}


class AlertConfig(Struct):
    failed_job_halt_until: datetime | None = None
    failed_dq_test_halt_until: datetime | None = None
    incompatible_schema_halt_until: datetime | None = None
    distribution_anomaly_halt_until: datetime | None = None


def _in_force(config: HaltConfig, now: datetime) -> AlertConfig:
    ends = {halt.type: halt.ends_at for halt in config.in_force(now)}
    return AlertConfig(**{key: ends.get(alert_type) for key, alert_type in _TYPES.items()})


async def get_alert_config(session: Session, query: ById) -> AlertConfig:
    """When each halt in force on an entity ends."""
    entity, store = session.viewer().find(Entity, id_of(Entity, query.id)), session.store
    return _in_force(store.mirror.records.halt_config(entity.id), store.clock())


async def set_alert_config(session: Session, query: ById, body: AlertConfig) -> AlertConfig:
    """Replaces these four halts. A time that is absent, null or past clears its halt."""
    now = session.store.clock()
    halts = {
        _TYPES[key]: end
        for key, given in asdict(body).items()
        if (end := in_utc(given)) and end > now
    }
    cleared = [each for each in _TYPES.values() if each not in halts]
    entity_id = id_of(Entity, query.id)
    config = await halting.update_halts(session, entity_id, None, list(halts.items()), cleared)
    return _in_force(config, now)
