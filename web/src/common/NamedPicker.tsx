import { MultiSelect, Select, type MultiSelectProps, type SelectProps } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useData } from "../api/useData";
import { graphql } from "../generated";
import { choiceOf, distinct, useTyped } from "./pickers";

const NAMED = graphql(`
  query Named(
    $search: String
    $owners: Boolean! = false
    $tags: Boolean! = false
    $namespaces: Boolean! = false
    $dataSources: Boolean! = false
    $channels: Boolean! = false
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
    channels(search: $search) @include(if: $channels) {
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
      ... on Channel {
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

export type Listing = "owners" | "tags" | "namespaces" | "dataSources" | "channels";

/** The first 50 that match, from the server, once `search` is not null. */
export function useNamed(listing: Listing, search: string | null) {
  const [settled] = useDebouncedValue(search, 150);
  const variables = {
    search: settled,
    owners: false,
    tags: false,
    namespaces: false,
    dataSources: false,
    channels: false,
  };
  const { data } = useData(NAMED, { ...variables, [listing]: true }, { isPaused: search === null });
  return data?.[listing]?.nodes ?? [];
}

/** What matches, and what is chosen whether it matches or not. */
function useChoices(listing: Listing, search: string | null, ids: string[]) {
  const found = useNamed(listing, search);
  const { data, isLoading } = useData(CHOSEN, { ids }, { isPaused: !ids.length });
  const chosen = (data?.nodes ?? []).flatMap((it) =>
    it && "id" in it && ids.includes(it.id) ? [it] : [],
  );
  const known = [...found, ...chosen];
  // A link can name what is gone or hidden, and Mantine would show its id.
  const unnamed = ids.filter((id) => !known.some((it) => it.id === id));
  const name = data && !isLoading ? "Unknown" : "…";
  return distinct([...known, ...unnamed.map((id) => ({ id, name }))].map(choiceOf));
}

interface OneProps extends Omit<SelectProps, "data" | "value"> {
  listing: Listing;
  value: string | null;
  /** The id of one that is not offered. */
  except?: string;
}

export function NamedSelect({ listing, value, except, ...rest }: OneProps) {
  const { search, props } = useTyped();
  const choices = useChoices(listing, search, value ? [value] : []);
  return (
    <Select
      {...props}
      clearButtonProps={{ "aria-label": "Clear the choice" }}
      data={choices.filter((it) => it.value !== except)}
      value={value}
      {...rest}
    />
  );
}

interface Props extends Omit<MultiSelectProps, "data" | "value"> {
  listing: Listing;
  /** Ids. */
  value: string[];
}

export function NamedPicker({ listing, value, placeholder, ...rest }: Props) {
  const [search, setSearch] = useState<string | null>(null);
  const choices = useChoices(listing, search, value);
  return (
    <MultiSelect
      searchable
      nothingFoundMessage="None found"
      placeholder={value.length ? undefined : placeholder}
      data={choices}
      filter={({ options }) => options}
      value={value}
      onDropdownOpen={() => setSearch((before) => before ?? "")}
      onSearchChange={(text) => setSearch((before) => (before === null && !text ? null : text))}
      {...rest}
    />
  );
}
