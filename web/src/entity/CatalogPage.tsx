import { Button, Checkbox, Group, MultiSelect, Paper, SimpleGrid } from "@mantine/core";
import { IconDatabase, IconSearchOff } from "@tabler/icons-react";
import { usePages } from "../api/useData";
import { PageLink } from "../common/links";
import { NamedPicker, type Listing } from "../common/NamedPicker";
import { Page } from "../common/Page";
import { PagedRows } from "../common/Rows";
import { SearchBox } from "../common/SearchBox";
import { Empty } from "../common/states";
import { unlessEmpty, useAddress } from "../common/useAddress";
import { counted, humanised } from "../common/words";
import { graphql } from "../generated";
import { EntityKind } from "../generated/graphql";
import { EntityRow } from "./EntityRow";

const ENTITIES = graphql(`
  query Catalog($filter: EntityFilter, $after: String) {
    entities(filter: $filter, after: $after) {
      totalCount
      nodes {
        ...EntityRow
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

const KINDS = Object.values(EntityKind)
  .toSorted()
  .map((value) => ({ value, label: humanised(value) }));

const PICKERS: [string, Listing][] = [
  ["source", "dataSources"],
  ["owner", "owners"],
  ["tag", "tags"],
  ["namespace", "namespaces"],
];

export default function CatalogPage() {
  const { params, set, among, clear } = useAddress();
  const filter = {
    search: params.get("q"),
    kinds: unlessEmpty(among("kind", EntityKind)),
    dataSourceIds: unlessEmpty(params.getAll("source")),
    ownerIds: unlessEmpty(params.getAll("owner")),
    tagIds: unlessEmpty(params.getAll("tag")),
    namespaceIds: unlessEmpty(params.getAll("namespace")),
    isDeleted: params.has("deleted"),
  };
  const pages = usePages(ENTITIES, { filter }, ({ entities: { nodes, totalCount, pageInfo } }) => ({
    nodes: nodes.map((entity) => ({ entity, totalCount })),
    pageInfo,
  }));
  const count = pages.data && (pages.data[0]?.totalCount ?? 0);

  const nothing = params.size ? (
    <Empty
      icon={IconSearchOff}
      title="No entity matches"
      action={
        <Button variant="default" onClick={clear}>
          Clear filters
        </Button>
      }
    />
  ) : (
    <Empty icon={IconDatabase} title="The catalog is empty">
      Tables, jobs and tests appear as their sources report them.{" "}
      <PageLink to="/start">Connect a source</PageLink>
    </Empty>
  );
  return (
    <Page title="Catalog" about={count === undefined ? "…" : counted(count, "entity", "entities")}>
      <Group gap="sm">
        <SearchBox
          label="Search"
          placeholder="Search names and ODDRNs"
          size="sm"
          flex="1 1 12rem"
          maw="none"
        />
        <Checkbox
          label="Deleted"
          checked={filter.isDeleted}
          onChange={(event) => set("deleted", event.target.checked ? "1" : null)}
        />
      </Group>
      <SimpleGrid cols={{ base: 2, sm: 5 }} spacing="xs" mt={-6}>
        <MultiSelect
          size="xs"
          aria-label="Kind"
          placeholder={filter.kinds ? undefined : "Any kind"}
          searchable
          data={KINDS}
          value={filter.kinds ?? []}
          onChange={(kinds) => set("kind", kinds)}
        />
        {PICKERS.map(([name, listing]) => (
          <NamedPicker
            key={name}
            size="xs"
            listing={listing}
            aria-label={humanised(name)}
            placeholder={`Any ${name}`}
            value={params.getAll(name)}
            onChange={(ids) => set(name, ids)}
          />
        ))}
      </SimpleGrid>
      <Paper withBorder p="md">
        <PagedRows of={pages} empty={nothing}>
          {({ entity }) => <EntityRow key={entity.id} entity={entity} />}
        </PagedRows>
      </Paper>
    </Page>
  );
}
