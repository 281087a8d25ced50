import { useDebouncedValue } from "@mantine/hooks";
import { useData } from "../api/useData";
import { graphql } from "../generated";
import type { ConditionKind, EntityKind } from "../generated/graphql";

const SUGGESTIONS = graphql(`
  query RulesSuggestions(
    $search: String
    $kinds: [EntityKind!]
    $entities: Boolean = false
    $owners: Boolean = false
    $tags: Boolean = false
    $dataSources: Boolean = false
    $userSearch: Boolean = false
    $environments: Boolean = false
  ) {
    entities(filter: { search: $search, kinds: $kinds }, first: 20) @include(if: $entities) {
      nodes {
        name
        oddrn
      }
    }
    owners(search: $search, first: 20) @include(if: $owners) {
      nodes {
        name
      }
    }
    tags(search: $search, first: 20) @include(if: $tags) {
      nodes {
        name
      }
    }
    dataSources(search: $search, first: 20) @include(if: $dataSources) {
      nodes {
        name
      }
    }
    userSearch(search: $search, first: 20) @include(if: $userSearch) {
      nodes {
        name
      }
    }
    environments @include(if: $environments) {
      name
    }
  }
`);

interface Lookup {
  list: "entities" | "owners" | "tags" | "dataSources" | "userSearch" | "environments";
  kinds?: EntityKind[];
  isByOddrn?: boolean;
}

const BY_ODDRN: Lookup = { list: "entities", isByOddrn: true };

/** A condition that is not here still takes any text. */
const LOOKUPS: Partial<Record<ConditionKind, Lookup>> = {
  ENTITY_NAMES: { list: "entities" },
  TABLE_NAMES: { list: "entities", kinds: ["TABLE", "VIEW"] },
  TARGET_NAMES: { list: "entities" },
  DOMAIN_NAMES: { list: "entities", kinds: ["DOMAIN"] },
  RUN_STATUSES_IN_SUITES: { list: "entities", kinds: ["TEST_SUITE"] },
  ENTITY_IDS: BY_ODDRN,
  UPSTREAM_OF: BY_ODDRN,
  DOWNSTREAM_OF: BY_ODDRN,
  OWNER_NAMES: { list: "owners" },
  TAG_NAMES: { list: "tags" },
  DATA_SOURCES: { list: "dataSources" },
  UPDATER_NAMES: { list: "userSearch" },
  MENTIONED_NAMES: { list: "userSearch" },
  ENVIRONMENTS: { list: "environments" },
};

/** Names that exist, once `search` is not null. */
export function useSuggestions(kind: ConditionKind, search: string | null): string[] {
  const [settled] = useDebouncedValue(search, 150);
  const { list, kinds, isByOddrn } = LOOKUPS[kind] ?? {};
  const variables = { search: settled, kinds, ...(list && { [list]: true }) };
  const { data } = useData(SUGGESTIONS, variables, { isPaused: !list || search === null });
  if (isByOddrn) return data?.entities?.nodes.map((each) => each.oddrn) ?? [];
  const found = list === "environments" ? data?.environments : list && data?.[list]?.nodes;
  return [...new Set(found?.map((each) => each.name))];
}
