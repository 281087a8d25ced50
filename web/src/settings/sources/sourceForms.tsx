import { NumberInput, Text, TextInput } from "@mantine/core";
import { useAction } from "../../api/useAction";
import { closeForm, Form } from "../../common/forms";
import { useDraft, type Typed } from "../../common/useDraft";
import { graphql } from "../../generated";
import type { SettingsSourceFragment } from "../../generated/graphql";
import { NamespacePicker } from "../parts/NamespacePicker";

const YEAR_IN_MINUTES = 365 * 24 * 60;

const CREATE = graphql(`
  mutation SettingsSourceCreate($input: DataSourceCreateInput!) {
    dataSourceCreate(input: $input) {
      userErrors {
        field
        message
      }
    }
  }
`);

const SET_HEARTBEAT = graphql(`
  mutation SettingsHeartbeatSet($id: ID!, $seconds: Int) {
    dataSourceHeartbeatSet(dataSourceId: $id, intervalSeconds: $seconds) {
      userErrors {
        field
        message
      }
    }
  }
`);

const MOVE = graphql(`
  mutation SettingsSourceMove($id: ID!, $namespaceId: ID) {
    dataSourceNamespaceSet(dataSourceId: $id, namespaceId: $namespaceId) {
      userErrors {
        field
        message
      }
    }
  }
`);

export function SourceForm() {
  const create = useAction(CREATE, { isInForm: true });
  const form = useDraft(
    { name: "", oddrn: "", description: "", namespaceId: null as string | null },
    create,
  );

  async function save() {
    const input = { ...form.draft, description: form.draft.description || null };
    if (await create.run({ input })) closeForm();
  }

  return (
    <Form of={form} verb="Add source" onSubmit={save}>
      <Text size="sm">
        A source's first report also adds it. Add it here to keep it in a restricted namespace from
        the start.
      </Text>
      <TextInput label="Name" required data-autofocus {...form.text("name")} />
      <TextInput
        label="ODDRN"
        description="What its reports call it."
        placeholder="//airflow/host/prod"
        required
        {...form.text("oddrn")}
      />
      <TextInput label="Description" {...form.text("description")} />
      <NamespacePicker {...form.value("namespaceId")} />
    </Form>
  );
}

export function HeartbeatForm({ source }: { source: SettingsSourceFragment }) {
  const set = useAction(SET_HEARTBEAT, { isInForm: true });
  const before = source.health.heartbeatSeconds;
  const form = useDraft({ minutes: (before ? before / 60 : "") as Typed }, set);

  async function save() {
    const seconds = Math.round(Number(form.draft.minutes) * 60) || null;
    if (await set.run({ id: source.id, seconds })) closeForm();
  }

  return (
    <Form of={form} verb="Save" onSubmit={save}>
      <Text size="sm">
        Each interval without a report from <b>{source.name}</b> counts as a failure. Several in a
        row open an alert.
      </Text>
      <NumberInput
        label="Minutes between reports"
        placeholder="No heartbeat"
        min={1}
        max={YEAR_IN_MINUTES}
        decimalScale={2}
        hideControls
        data-autofocus
        {...form.value("minutes")}
      />
    </Form>
  );
}

export function PlacementForm({ source }: { source: SettingsSourceFragment }) {
  const move = useAction(MOVE, { isInForm: true });
  const form = useDraft({ namespaceId: source.namespace?.id ?? null }, move);

  async function save() {
    if (await move.run({ id: source.id, ...form.draft })) closeForm();
  }

  return (
    <Form of={form} verb="Move" onSubmit={save}>
      <Text size="sm">
        The entities of <b>{source.name}</b> move with it. Outside a restricted namespace, every
        user sees them and their alerts.
      </Text>
      <NamespacePicker {...form.value("namespaceId")} />
    </Form>
  );
}
