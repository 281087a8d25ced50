import { MultiSelect } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useData } from "../api/useData";
import { graphql } from "../generated";
import type { Destination, SourceOffer } from "./draft";
import { RELATIONS } from "./wording";

const CANDIDATES = graphql(`
  query RulesDestinations($search: String) {
    channels(search: $search) {
      nodes {
        id
        name
        kind
      }
    }
    userSearch(search: $search, first: 20) {
      nodes {
        id
        name
      }
    }
  }
`);

function keyOf({ input }: Destination): string {
  return JSON.stringify(input);
}

interface Props {
  offer: SourceOffer;
  value: Destination[];
  onChange: (destinations: Destination[]) => void;
}

export function Destinations({ offer, value, onChange }: Props) {
  const [search, setSearch] = useState("");
  const [settled] = useDebouncedValue(search, 150);
  const { data } = useData(CANDIDATES, { search: settled });
  const chosen = new Set(value.map(keyOf));
  const groups: Record<string, Destination[]> = {
    "Whoever the event concerns": offer.relations.map((relation) => ({
      input: { relation },
      name: RELATIONS[relation],
    })),
    Channels: (data?.channels.nodes ?? [])
      .filter((each) => offer.canPage || each.kind !== "PAGERDUTY")
      .map(({ id, name }) => ({ input: { channelId: id }, name })),
    People: (data?.userSearch.nodes ?? []).map(({ id, name }) => ({ input: { userId: id }, name })),
  };
  const known = new Map(
    [...Object.values(groups).flat(), ...value].map((each) => [keyOf(each), each]),
  );
  const asOption = (each: Destination) => ({ value: keyOf(each), label: each.name });
  return (
    <MultiSelect
      label="Send to"
      searchable
      hidePickedOptions
      placeholder="Add a channel or a person"
      nothingFoundMessage="None found"
      maxDropdownHeight={300}
      data={[
        ...value.map(asOption),
        ...Object.entries(groups).map(([group, all]) => ({
          group,
          items: all.filter((each) => !chosen.has(keyOf(each))).map(asOption),
        })),
      ]}
      value={[...chosen]}
      onSearchChange={setSearch}
      onChange={(keys) => onChange(keys.flatMap((key) => known.get(key) ?? []))}
    />
  );
}
