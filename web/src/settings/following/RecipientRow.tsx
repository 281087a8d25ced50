import { Badge, Checkbox, Menu, NumberInput, Stack, Text } from "@mantine/core";
import { useState } from "react";
import type { Refusal } from "../../api/requests";
import { announceRefusals } from "../../api/useAction";
import { confirm } from "../../common/confirm";
import { closeForm, Form, openForm } from "../../common/forms";
import { EntityLink, nameOf } from "../../common/links";
import { RowMenu, TitledRow } from "../../common/Rows";
import { useDraft, type Typed } from "../../common/useDraft";
import { humanised, number } from "../../common/words";
import { graphql } from "../../generated";
import type { RecipientScope, SettingsRecipientFragment } from "../../generated/graphql";
import { rewriteRow } from "./rewriteRow";

graphql(`
  fragment SettingsRecipient on Recipient {
    ...SettingsRecipientRow
    name
    address
    channel {
      kind
    }
    entity {
      ...EntityName
      kind
      oddrn
      recipientConfig {
        availableScopes
      }
    }
  }
`);

const SCOPES: Record<RecipientScope, { label: string; description: string }> = {
  FAILURE: {
    label: "Failures",
    description: "Alerts on it, of its tests, and of the jobs that write it.",
  },
  CHANGE: { label: "Changes", description: "When it is modified or deleted." },
  QUALITY: { label: "Quality drops", description: "When its quality score falls." },
};

function ScopesForm({ row }: { row: SettingsRecipientFragment }) {
  const [action, setAction] = useState({ isRunning: false, refusals: [] as Refusal[] });
  const form = useDraft(
    { scopes: row.scopes, minimumDrop: (row.minimumDrop ?? "") as Typed },
    action,
  );
  const { scopes, minimumDrop } = form.draft;
  const offered = row.entity.recipientConfig.availableScopes.filter(
    (scope) => scope === "FAILURE" || row.channel?.kind !== "PAGERDUTY",
  );

  async function save() {
    setAction({ isRunning: true, refusals: [] });
    const refusals = await rewriteRow(row, { scopes, minimumDrop: Number(minimumDrop) || null });
    setAction({ isRunning: false, refusals });
    if (!refusals.length) closeForm();
  }

  return (
    <Form of={form} verb={scopes.length ? "Save" : "Remove"} onSubmit={save}>
      <Text size="sm">
        What <b>{row.name}</b> hears of <b>{nameOf(row.entity)}</b>.
      </Text>
      <Checkbox.Group aria-label="Scopes" {...form.value("scopes")}>
        <Stack gap="xs">
          {[...new Set([...offered, ...row.scopes])].map((scope) => (
            <Checkbox key={scope} value={scope} {...SCOPES[scope]} />
          ))}
        </Stack>
      </Checkbox.Group>
      {scopes.includes("QUALITY") && (
        <NumberInput
          label="Minimum drop"
          description="In percentage points."
          placeholder="Any drop"
          min={0}
          max={100}
          hideControls
          {...form.value("minimumDrop")}
        />
      )}
    </Form>
  );
}

function whereTo(row: SettingsRecipientFragment): string {
  if (row.channel) return "Channel";
  return row.user ? (row.address ?? "No email address") : "Custom address";
}

export function RecipientRow({ row, isOwn }: { row: SettingsRecipientFragment; isOwn?: boolean }) {
  const entityName = nameOf(row.entity);

  const remove = () =>
    confirm({
      title: isOwn ? "Stop following this?" : "Remove this recipient?",
      text: `${isOwn ? "You" : row.name} will no longer be a recipient of ${entityName}.`,
      verb: isOwn ? "Stop following" : "Remove",
      isDangerous: true,
      act: () => rewriteRow(row, { scopes: [] }).then(announceRefusals),
    });

  return (
    <TitledRow
      title={
        isOwn ? (
          <EntityLink entity={row.entity} />
        ) : (
          <Text inherit>
            {row.name} follows <EntityLink entity={row.entity} />
          </Text>
        )
      }
      badges={row.scopes.map((scope) => (
        <Badge key={scope} color="gray">
          {SCOPES[scope].label}
          {scope === "QUALITY" && row.minimumDrop ? ` ≥ ${number(row.minimumDrop)}%` : ""}
        </Badge>
      ))}
      facts={[
        !isOwn && whereTo(row),
        isOwn && !row.entity.isPlaceholder && humanised(row.entity.kind),
        row.entity.oddrn,
      ]}
      actions={
        <RowMenu name={isOwn ? entityName : `${row.name} on ${entityName}`}>
          <Menu.Item onClick={() => openForm("Change scopes", <ScopesForm row={row} />)}>
            Change scopes
          </Menu.Item>
          <Menu.Item c="var(--mantine-color-error)" onClick={remove}>
            {isOwn ? "Stop following" : "Remove"}
          </Menu.Item>
        </RowMenu>
      }
    />
  );
}
