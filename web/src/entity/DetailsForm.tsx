import { Select, TagsInput, TextInput } from "@mantine/core";
import { useState } from "react";
import type { Refusal } from "../api/requests";
import { mutate } from "../api/useAction";
import { finishForm, Form } from "../common/forms";
import { Fact, Facts } from "../common/layout";
import { useNamed } from "../common/NamedPicker";
import { useDraft, useSeen } from "../common/useDraft";
import { namesOf, optionsOf, SEVERITIES } from "../common/words";
import { graphql } from "../generated";
import type { EntityPageFragment } from "../generated/graphql";

const RUNBOOK = graphql(`
  mutation EntityRunbookSave($id: ID!, $url: String) {
    entityRunbookSet(entityId: $id, url: $url) {
      userErrors {
        message
      }
    }
  }
`);

const OWNERS = graphql(`
  mutation EntityOwnersSave($id: ID!, $names: [String!]!) {
    entityOwnersSet(entityId: $id, ownerNames: $names) {
      userErrors {
        message
      }
    }
  }
`);

const TAGS = graphql(`
  mutation EntityTagsSave($id: ID!, $names: [String!]!) {
    entityTagsSet(entityId: $id, tagNames: $names) {
      userErrors {
        message
      }
    }
  }
`);

const SEVERITY = graphql(`
  mutation EntitySeveritySave($id: ID!, $severity: Severity) {
    entitySeveritySet(entityId: $id, severity: $severity) {
      userErrors {
        message
      }
    }
  }
`);

interface NamesProps {
  listing: "owners" | "tags";
  label: string;
  reported: string[];
  value: string[];
  onChange: (names: string[]) => void;
}

function Names({ listing, reported, ...rest }: NamesProps) {
  const [search, setSearch] = useState("");
  const stay = reported.length ? ` Those that a source reports stay: ${reported.join(", ")}.` : "";
  return (
    <TagsInput
      description={`Choose one, or type a new name and press Enter.${stay}`}
      data={[...new Set(useNamed(listing, search).map((it) => it.name))]}
      splitChars={[]}
      searchValue={search}
      onSearchChange={setSearch}
      {...rest}
    />
  );
}

export function DetailsForm({ entity }: { entity: EntityPageFragment }) {
  const { id } = entity;
  const saved = {
    owners: namesOf(entity.assignedOwners),
    tags: namesOf(entity.assignedTags),
    runbook: entity.runbookUrl ?? "",
    severity: entity.severity ?? null,
  };
  const { draft: values, edits, set } = useDraft(saved);
  const seen = useSeen(JSON.stringify(saved));
  const [refusals, setRefusals] = useState<Refusal[]>([]);

  async function submit() {
    // The likeliest refusal comes first. Owners come last, as a viewer may give up their right.
    const steps = {
      runbook: () => mutate(RUNBOOK, { id, url: values.runbook.trim() || null }),
      tags: () => mutate(TAGS, { id, names: values.tags }),
      severity: () => mutate(SEVERITY, { id, severity: values.severity }),
      owners: () => mutate(OWNERS, { id, names: values.owners }),
    };
    for (const [field, step] of Object.entries(steps)) {
      const refused = field in edits ? (await step()).refusals : [];
      if (refused.length) return setRefusals(refused);
    }
    finishForm("The details are saved.");
  }

  const now = (
    <Facts>
      <Fact name="Owners">{saved.owners.join(", ") || "None"}</Fact>
      <Fact name="Tags">{saved.tags.join(", ") || "None"}</Fact>
      <Fact name="Runbook">{saved.runbook || "None"}</Fact>
      <Fact name="Severity">{saved.severity ? SEVERITIES[saved.severity] : "Not set"}</Fact>
    </Facts>
  );
  return (
    <Form verb="Save" onSubmit={submit} of={{ refusals }} conflict={{ ...seen, now }}>
      <TextInput
        label="Runbook"
        description="Its alerts and their messages link to this."
        placeholder="https://"
        value={values.runbook}
        onChange={(event) => set({ runbook: event.target.value })}
      />
      {(["owners", "tags"] as const).map((listing) => (
        <Names
          key={listing}
          listing={listing}
          label={listing === "owners" ? "Owners" : "Tags"}
          reported={namesOf(entity[listing]).filter((it) => !saved[listing].includes(it))}
          value={values[listing]}
          onChange={(chosen) => set({ [listing]: chosen })}
        />
      ))}
      <Select
        label="Severity"
        description="Of its failures, where a result does not say."
        placeholder="Not set"
        clearable
        data={optionsOf(SEVERITIES)}
        value={values.severity}
        onChange={(severity) => set({ severity })}
      />
    </Form>
  );
}
