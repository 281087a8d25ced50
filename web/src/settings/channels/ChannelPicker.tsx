import { Select, type SelectProps } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useData } from "../../api/useData";
import { graphql } from "../../generated";

const CHOICES = graphql(`
  query SettingsChannelChoices($search: String, $ids: [ID!]!) {
    channels(search: $search) {
      nodes {
        id
        name
      }
    }
    nodes(ids: $ids) {
      ... on Channel {
        id
        name
      }
    }
  }
`);

interface Props extends Omit<SelectProps, "data" | "value"> {
  value: string | null;
  /** The id of one that is not offered. */
  except?: string;
}

export function ChannelPicker({ value, except, ...rest }: Props) {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 150);
  const { data } = useData(CHOICES, { search, ids: value ? [value] : [] });
  const names = new Map<string, string>();
  for (const each of [...(data?.channels.nodes ?? []), ...(data?.nodes ?? [])]) {
    if (each && "id" in each && each.id !== except) names.set(each.id, each.name);
  }
  return (
    <Select
      searchable
      clearable
      clearButtonProps={{ "aria-label": "Clear the channel" }}
      nothingFoundMessage="None found"
      data={[...names].map(([id, label]) => ({ value: id, label }))}
      filter={({ options }) => options}
      value={value}
      // Not onSearchChange, which also reports the name of the chosen one.
      onInput={(event) => setTyped(event.currentTarget.value)}
      onDropdownClose={() => setTyped("")}
      {...rest}
    />
  );
}
