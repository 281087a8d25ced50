import { Text } from "@mantine/core";
import { useState } from "react";
import { useAction } from "../api/useAction";
import { finishForm, Form } from "../common/forms";
import { Nothing } from "../common/layout";
import { counted } from "../common/words";
import { graphql } from "../generated";
import type { RecipientsFragment, SuitePolicyFragment } from "../generated/graphql";
import { AddRecipient, type Candidate } from "./AddRecipient";
import { usePolicyDraft } from "./policy";
import { differences, edited, rowsOf, type RecipientRow, type RowEdits } from "./recipientRows";
import { RecipientTable } from "./RecipientTable";

const SET = graphql(`
  mutation RecipientsSave($entityId: ID!, $input: RecipientsSetInput!) {
    recipientsSet(entityId: $entityId, input: $input) {
      recipientConfig {
        ...Recipients
      }
      userErrors {
        code
        field
        message
      }
    }
  }
`);

export interface Subscriber {
  id: string;
  name: string;
  email?: string | null;
}

interface Props {
  entityId: string;
  config: RecipientsFragment;
  /** A suite's, if the viewer may change it. */
  policy: SuitePolicyFragment | undefined;
  viewer: Subscriber;
}

function ownRow({ id, name, email }: Subscriber): RecipientRow {
  const beneath = email ?? "Has no email address";
  return { key: id, target: { userId: id }, name, beneath, scopes: [], minimumDrop: null };
}

export function RecipientsForm({ entityId, config, policy, viewer }: Props) {
  const [edits, setEdits] = useState<RowEdits>(new Map());
  const [seen, setSeen] = useState(config);
  const [sentKeys, setSentKeys] = useState<string[]>([]);
  const set = useAction(SET, { isInForm: true });
  const policyDraft = usePolicyDraft(entityId, policy);
  const { canSetAll, availableScopes } = config;

  const kept = edited(rowsOf(config), edits);
  const rows = canSetAll || kept.length ? kept : [ownRow(viewer)];
  const change = (key: string, row: RecipientRow | null) =>
    setEdits((before) => new Map(before).set(key, row));

  function add(candidate: Candidate) {
    const who = candidate.key === viewer.id ? ownRow(viewer) : candidate;
    const scope = availableScopes.includes("FAILURE") ? ["FAILURE" as const] : availableScopes;
    change(who.key, { ...who, scopes: scope.slice(0, 1), minimumDrop: null });
  }

  async function submit() {
    if (edits.size) {
      const recipients = rows.map(({ target, scopes, minimumDrop }) => ({
        target,
        scopes,
        minimumDrop,
      }));
      setSentKeys(rows.map((it) => it.key));
      const saved = await set.run({
        entityId,
        input: { expectedVersion: config.version, recipients },
      });
      if (!saved?.recipientConfig) return;
      setSeen(saved.recipientConfig);
      setEdits(new Map());
    }
    if (await policyDraft.save()) finishForm("Notifications are saved.");
  }

  const keyOf = (field?: string[] | null) => sentKeys[Number(field?.[2])];
  const errors = new Map(set.refusals.map((it) => [keyOf(it.field) ?? "", it.message]));
  const theirs = config.version > seen.version ? differences(rowsOf(seen), rowsOf(config)) : [];
  // A viewer is not shown the others' rows, so a refusal may be all that tells of a change.
  const isOvertaken =
    config.version > seen.version && set.refusals.some((it) => it.code === "STALE_VERSION");
  const conflict = {
    isStale: theirs.length > 0 || isOvertaken || policyDraft.seen.isStale,
    accept() {
      setSeen(config);
      policyDraft.seen.accept();
    },
    now: (
      <Text size="sm">
        {theirs.slice(0, 10).join(" ")} {policyDraft.seen.isStale && policyDraft.now} The form shows
        what is saved now, with your changes on top.
      </Text>
    ),
  };
  const others = config.count - config.recipients.length;
  return (
    <Form
      verb="Save"
      onSubmit={submit}
      of={{
        refusals: set.refusals.length ? set.refusals : policyDraft.refusals,
        unplaced: [...set.refusals.filter((it) => !keyOf(it.field)), ...policyDraft.refusals],
      }}
      conflict={conflict}
    >
      {canSetAll && (
        <AddRecipient
          onAdd={add}
          isAllowed={({ key, isPager }) =>
            !rows.some((it) => it.key === key) && (!isPager || availableScopes.includes("FAILURE"))
          }
        />
      )}
      {rows.length ? (
        <RecipientTable rows={rows} scopes={availableScopes} errors={errors} onChange={change} />
      ) : (
        <Nothing>Nobody follows this yet. Default channels hear of its alerts anyway.</Nothing>
      )}
      {others > 0 && <Nothing>It has {counted(others, "other recipient")}.</Nothing>}
      {policyDraft.fields}
    </Form>
  );
}
