import { MultiSelect, type MultiSelectProps } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useData } from "../api/useData";
import { graphql } from "../generated";

const NAMED = graphql(`
  query Named(
    $search: String
    $owners: Boolean! = false
    $tags: Boolean! = false
    $namespaces: Boolean! = false
    $dataSources: Boolean! = false
  ) {
    owners(search: $search) @include(if: $owners) {
      nodes {
        id
        name
      }
    }
    tags(search: $search) @include(if: $tags) {
      nodes {
        id
        name
      }
    }
    namespaces(search: $search) @include(if: $namespaces) {
      nodes {
        id
        name
      }
    }
    dataSources(search: $search) @include(if: $dataSources) {
      nodes {
        id
        name
      }
    }
  }
`);

const CHOSEN = graphql(`
  query ChosenNames($ids: [ID!]!) {
    nodes(ids: $ids) {
      ... on Owner {
        id
        name
      }
      ... on Tag {
        id
        name
      }
      ... on Namespace {
        id
        name
      }
      ... on DataSource {
        id
        name
      }
    }
  }
`);

export type Listing = "owners" | "tags" | "namespaces" | "dataSources";

/** The first 50 that match, from the server, once `search` is not null. */
export function useNamed(listing: Listing, search: string | null) {
  const [settled] = useDebouncedValue(search, 150);
  const variables = {
    search: settled,
    owners: false,
    tags: false,
    namespaces: false,
    dataSources: false,
  };
  const { data } = useData(NAMED, { ...variables, [listing]: true }, { isPaused: search === null });
  return data?.[listing]?.nodes ?? [];
}

interface Props extends Omit<MultiSelectProps, "data" | "value"> {
  listing: Listing;
  /** Ids. */
  value: string[];
}

export function NamedPicker({ listing, value, placeholder, ...rest }: Props) {
  const [search, setSearch] = useState<string | null>(null);
  const found = useNamed(listing, search);
  const chosen = useData(CHOSEN, { ids: value }, { isPaused: !value.length }).data?.nodes ?? [];
  const names = new Map(found.map((each) => [each.id, each.name]));
  for (const each of chosen) {
    if (each && "id" in each && value.includes(each.id)) names.set(each.id, each.name);
  }
  return (
    <MultiSelect
      searchable
      nothingFoundMessage="None found"
      placeholder={value.length ? undefined : placeholder}
      data={[...names].map(([id, label]) => ({ value: id, label }))}
      filter={({ options }) => options}
      value={value}
      onDropdownOpen={() => setSearch((before) => before ?? "")}
      onSearchChange={(text) => setSearch((before) => (before === null && !text ? null : text))}
      {...rest}
    />
  );
}
