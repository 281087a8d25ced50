import { Checkbox, Stack, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useAction } from "../api/useAction";
import { usePages } from "../api/useData";
import { finishForm, Form, openForm } from "../common/forms";
import { Nothing } from "../common/layout";
import { Await, LoadMore } from "../common/states";
import { instant } from "../common/Time";
import { counted, shortened } from "../common/words";
import { graphql } from "../generated";

const OTHERS = graphql(`
  query MergeChoices($search: String, $after: String) {
    incidents(filter: { status: OPEN, alerts: { search: $search } }, first: 10, after: $after) {
      nodes {
        id
        summary
        canWork
        openedAt
        alertCount
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

const MERGE = graphql(`
  mutation MergeIncidents($intoId: ID!, $ids: [ID!]!) {
    incidentsMerge(intoId: $intoId, ids: $ids) {
      userErrors {
        message
      }
    }
  }
`);

function MergeForm({ intoId }: { intoId: string }) {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed.trim() || null, 250);
  const [ids, setIds] = useState<string[]>([]);
  const pages = usePages(OTHERS, { search }, (it) => it.incidents);
  const merge = useAction(MERGE, { isInForm: true });
  const others = pages.data?.filter((it) => it.id !== intoId && it.canWork) ?? [];
  const chosen = counted(ids.length, "incident");

  async function submit() {
    if (await merge.run({ intoId, ids })) finishForm(`Merged ${chosen} into this one.`);
  }

  return (
    <Form
      verb={ids.length ? `Merge ${chosen}` : "Merge"}
      onSubmit={submit}
      of={merge}
      isDisabled={!ids.length}
    >
      <Nothing>Their alerts join this incident, which keeps its cause.</Nothing>
      <TextInput
        label="Find open incidents"
        maxLength={500}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
      <Await of={pages}>
        {() =>
          others.length ? (
            <Checkbox.Group aria-label="Incidents to merge" value={ids} onChange={setIds}>
              <Stack gap="xs" style={{ overflowWrap: "anywhere" }}>
                {others.map((it) => (
                  <Checkbox
                    key={it.id}
                    value={it.id}
                    label={shortened(it.summary)}
                    description={`${counted(it.alertCount, "alert")} · ${instant(it.openedAt)}`}
                  />
                ))}
              </Stack>
            </Checkbox.Group>
          ) : (
            <Nothing>No other open incident was found.</Nothing>
          )
        }
      </Await>
      <LoadMore of={pages} />
    </Form>
  );
}

export function openMergeForm(intoId: string) {
  openForm("Merge other incidents into this one", <MergeForm intoId={intoId} />, "lg");
}
