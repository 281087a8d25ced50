"""Records by id and by natural key. A draft lays one transaction's changes over the rest."""

from collections.abc import Hashable, Iterable, Iterator
from operator import attrgetter
from typing import Any, Generic, TypeVar

from model.access import DEFAULT_PREFERENCES, Preferences, Token, User
from model.airflow import AirflowPoll
from model.catalog import DataSource, Entity, Namespace, Owner, Tag
from model.channels import Channel
from model.environments import environment_of
from model.halts import HaltConfig, MaintenanceWindow
from model.health import DEFAULT_FAILURE_THRESHOLD, SourceHealth
from model.recipients import Following, RecipientConfig
from model.rules import Rule
from model.suites import SuitePolicy
from model.table_names import table_name
from model.values import Ids, Record
from model.watches import JobWatch

R = TypeVar("R", bound=Record)


class Registry(Generic[R]):
    def __init__(self, key: str, base: "Registry[R] | None") -> None:
        """`base` is no draft itself."""
        self._key_of = attrgetter(key)
        self._by_id: dict[int | None, R] = {}
        self._by_key: dict[Hashable, R] = {}
        self._base_by_id: dict[int | None, R] = base._by_id if base else {}
        self._base_by_key: dict[Hashable, R] = base._by_key if base else {}

    def get(self, record_id: int | None) -> R | None:
        return self._by_id.get(record_id) or self._base_by_id.get(record_id)

    def __getitem__(self, record_id: int) -> R:
        return self._by_id.get(record_id) or self._base_by_id[record_id]

    def find(self, key: Hashable) -> R | None:
        return self._by_key.get(key) or self._base_by_key.get(key)

    def each(self, record_ids: Iterable[int]) -> list[R]:
        own, base = self._by_id.get, self._base_by_id
        return [own(record_id) or base[record_id] for record_id in record_ids]

    def put(self, record: R) -> None:
        if (earlier := self._by_id.get(record.id)) is not None:
            del self._by_key[self._key_of(earlier)]
        self._by_id[record.id] = self._by_key[self._key_of(record)] = record

    @property
    def drafted(self) -> Iterable[R]:
        return self._by_id.values()

    def __iter__(self) -> Iterator[R]:
        yield from self._by_id.values()
        yield from (each for each in self._base_by_id.values() if each.id not in self._by_id)


class Entities(Registry[Entity]):
    """Found by ODDRN or by any alias. An entity never loses a name."""

    def __init__(self, base: "Entities | None") -> None:
        super().__init__("oddrn", base)
        self._stored = base
        self._by_relation: dict[str, Ids] = {}

    def put(self, record: Entity) -> None:
        earlier, self._by_id[record.id] = self._by_id.get(record.id), record
        if record.merged_into_id:
            return
        known = earlier or self._base_by_id.get(record.id)
        is_newly_named = known is None or known.aliases != record.aliases
        for name in record.names:
            self._by_key[name] = record
            if is_newly_named and (table := table_name(name)):
                ids = self._by_relation.get(table.relation, ())
                self._by_relation[table.relation] = (*ids, record.id)

    def of_relation(self, relation: str) -> list[Entity]:
        """The tables with this platform and path, on any host."""
        stored = self._stored._by_relation.get(relation, ()) if self._stored else ()
        found = self.each(dict.fromkeys((*stored, *self._by_relation.get(relation, ()))))
        return [each for each in found if not each.merged_into_id]

    def surviving_id(self, entity_id: int) -> int:
        entity = self.get(entity_id)
        return (entity and entity.merged_into_id) or entity_id


class Records:
    def __init__(self, base: "Records | None" = None) -> None:
        self._registries: dict[type[Record], Registry[Any]] = {}

        def registry(record_type: type[R], key: str = "id") -> Registry[R]:
            made = Registry(key, base.of(record_type) if base else None)
            self._registries[record_type] = made
            return made

        self.entities: Entities = Entities(base.entities if base else None)
        self._registries[Entity] = self.entities
        self.sources = registry(DataSource, "oddrn")
        self.namespaces = registry(Namespace, "name")
        self.owners = registry(Owner, "name")
        self.tags = registry(Tag, "name")
        self.users = registry(User, "name")
        self.tokens = registry(Token, "secret_hash")
        self.windows = registry(MaintenanceWindow)
        self.halt_configs = registry(HaltConfig)
        self.channels = registry(Channel)
        self.recipient_configs = registry(RecipientConfig)
        self.followings = registry(Following)
        self.source_healths = registry(SourceHealth)
        self.airflow_polls = registry(AirflowPoll)
        self.job_watches = registry(JobWatch)
        self.rules = registry(Rule)
        self._suite_policies = registry(SuitePolicy)
        self._preferences = registry(Preferences)

    def of(self, record_type: type[R]) -> Registry[R]:
        return self._registries[record_type]

    def by_id(self, record_type: type[R], record_id: int) -> R | None:
        """For an id that a caller gave. That of a merged entity gives the survivor."""
        if issubclass(record_type, Entity):
            record_id = self.entities.surviving_id(record_id)
        return self.of(record_type).get(record_id)

    def put(self, record: Record) -> None:
        self._registries[type(record)].put(record)

    @property
    def preferences(self) -> Preferences:
        return self._preferences.get(DEFAULT_PREFERENCES.id) or DEFAULT_PREFERENCES

    def halt_config(self, entity_id: int) -> HaltConfig:
        return self.halt_configs.get(entity_id) or HaltConfig(entity_id)

    def recipient_config(self, entity_id: int) -> RecipientConfig:
        """Mail that was sent before a merge names the entity as it was."""
        entity_id = self.entities.surviving_id(entity_id)
        return self.recipient_configs.get(entity_id) or RecipientConfig(entity_id)

    def job_watch(self, job_id: int) -> JobWatch:
        return self.job_watches.get(job_id) or JobWatch(job_id)

    def suite_policy(self, suite_id: int) -> SuitePolicy:
        return self._suite_policies.get(suite_id) or SuitePolicy(suite_id)

    def source_health(self, source_id: int) -> SourceHealth:
        return self.source_healths.get(source_id) or SourceHealth(source_id)

    def is_unhealthy(self, source_id: int) -> bool:
        """A threshold of 0 turns off the alert, and leaves this judgement."""
        threshold = self.preferences.source_failure_threshold or DEFAULT_FAILURE_THRESHOLD
        return self.source_health(source_id).failure_count >= threshold

    def live_channel(self, channel_id: int | None) -> Channel | None:
        channel = self.channels.get(channel_id)
        return channel if channel and not channel.is_deleted else None

    def live_poll(self, source_id: int) -> AirflowPoll | None:
        poll = self.airflow_polls.get(source_id)
        return poll if poll and not poll.removed_at else None

    def actor(self, actor_id: int | None) -> User | Token | None:
        return self.users.get(actor_id) or self.tokens.get(actor_id)

    def namespace_of(self, entity: Entity) -> Namespace | None:
        home = self.sources.get(entity.home_id)
        return self.namespaces.get(
            entity.assigned_namespace_id or (home.namespace_id if home else None)
        )

    def is_paused(self, environment: str | None) -> bool:
        return environment in self.preferences.paused_environments

    def environment_of(self, entity: Entity) -> str | None:
        """A table is of the environment whose sources describe it, or else refer to it."""
        if not entity.aliases and (own := environment_of(entity.oddrn)):
            return own
        told_by = [each.source_id for each in entity.declarations] or entity.referrer_ids
        found = {self.sources[each].environment for each in told_by}
        return found.pop() if len(found) == 1 else None
