import { Select } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useData } from "../api/useData";
import { graphql } from "../generated";
import { CUSTOM, type RecipientRow } from "./recipientRows";

const EMAIL = /^[^\s@]+@[^\s@]+\.[^\s@]+$/;

const CANDIDATES = graphql(`
  query RecipientCandidates($search: String) {
    userSearch(search: $search, first: 20) {
      nodes {
        id
        name
      }
    }
    channels(search: $search, first: 20) {
      nodes {
        id
        name
        kind
      }
    }
  }
`);

export type Candidate = Omit<RecipientRow, "scopes" | "minimumDrop">;

interface Props {
  isAllowed: (candidate: Candidate) => boolean;
  onAdd: (candidate: Candidate) => void;
}

export function AddRecipient({ isAllowed, onAdd }: Props) {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 150);
  const { data } = useData(CANDIDATES, { search });
  const email = typed.trim();
  const groups: Record<string, Candidate[] | undefined> = {
    [CUSTOM]: EMAIL.test(email)
      ? [{ key: email.toLowerCase(), target: { email }, name: email, beneath: CUSTOM }]
      : [],
    Users: data?.userSearch.nodes.map(({ id, name }) => ({
      key: id,
      target: { userId: id },
      name,
      beneath: "User",
    })),
    "Webhooks and other channels": data?.channels.nodes.map(({ id, name, kind }) => ({
      key: id,
      target: { channelId: id },
      name,
      beneath: "Channel",
      isPager: kind === "PAGERDUTY",
    })),
  };
  const options = Object.entries(groups).map(([group, found = []]) => ({
    group,
    items: found.filter(isAllowed).map((it) => ({ value: it.key, label: it.name })),
  }));
  return (
    <Select
      label="Add recipient or webhook"
      placeholder="A user, a channel or an email address"
      searchable
      selectFirstOptionOnChange
      nothingFoundMessage="None found. Type a whole email address to add that."
      data={options.filter((it) => it.items.length)}
      filter={(all) => all.options}
      value={null}
      searchValue={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      onChange={(key) => {
        const chosen = Object.values(groups)
          .flat()
          .find((it) => it?.key === key);
        if (chosen) onAdd(chosen);
        setTyped("");
      }}
    />
  );
}
