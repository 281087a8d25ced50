import { Select, type SelectProps } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useData } from "../api/useData";
import { nameOf } from "./links";
import { humanised } from "./words";
import { graphql } from "../generated";
import { nodeOf } from "./nodes";

const ENTITIES = graphql(`
  query EntityChoices($search: String, $id: ID!) {
    entities(filter: { search: $search }, first: 20) {
      nodes {
        ...EntityName
        kind
      }
    }
    node(id: $id) {
      __typename
      ... on Entity {
        ...EntityName
        kind
      }
    }
  }
`);

export interface Choice {
  value: string;
  label: string;
}

export function choiceOf({ id, name }: { id: string; name: string }): Choice {
  return { value: id, label: name };
}

type PickerProps = Omit<SelectProps, "data">;

/** What is typed into a select, for the server to search by. Null until it is opened. */
export function useTyped() {
  const [typed, setTyped] = useState<string | null>(null);
  const [search] = useDebouncedValue(typed, 150);
  const props = {
    searchable: true,
    nothingFoundMessage: "None found",
    filter: (({ options }) => options) as SelectProps["filter"],
    onDropdownOpen: () => setTyped(""),
    onInput: (event: { currentTarget: HTMLInputElement }) => setTyped(event.currentTarget.value),
  };
  return { search, props };
}

/** Mantine refuses two options with one value. */
export function distinct(choices: (Choice | null | undefined)[]): Choice[] {
  return [...new Map(choices.flatMap((it) => (it ? [[it.value, it]] : []))).values()];
}

export function EntityPicker({ value, ...rest }: PickerProps) {
  const { search, props } = useTyped();
  const isPaused = search === null && !value;
  const { data } = useData(ENTITIES, { search, id: value ?? "" }, { isPaused });
  const choices = [...(data?.entities.nodes ?? []), nodeOf(data, "Entity")].map(
    (it) => it && { value: it.id, label: `${nameOf(it)} (${humanised(it.kind)})` },
  );
  return <Select {...props} data={distinct(choices)} value={value} {...rest} />;
}
