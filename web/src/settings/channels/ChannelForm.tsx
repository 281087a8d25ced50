import {
  Checkbox,
  Divider,
  NumberInput,
  Select,
  SimpleGrid,
  Switch,
  TextInput,
} from "@mantine/core";
import { announce, useAction } from "../../api/useAction";
import { closeForm, Form } from "../../common/forms";
import { NamedPicker } from "../../common/NamedPicker";
import { useDraft, type Typed } from "../../common/useDraft";
import { namesOf, optionsOf } from "../../common/words";
import type { SettingsChannelFragment, Severity } from "../../generated/graphql";
import { showOnce } from "../parts/Copyable";
import { OwnerNames } from "../parts/OwnerNames";
import { DestinationFields } from "./DestinationFields";
import { CREATE, UPDATE } from "./documents";
import { inputOf, KINDS, NOWHERE } from "./kinds";

export const THRESHOLDS: Record<Severity, string> = {
  WARN: "Warnings and worse",
  FAIL: "Failures and worse",
  CRITICAL: "Critical only",
};

export function showSigningSecret(text: string) {
  showOnce({
    title: "Signing secret",
    about: "The receiver checks each request with this, as Standard Webhooks specifies.",
    label: "the secret",
    text,
  });
}

export function ChannelForm({ channel }: { channel?: SettingsChannelFragment }) {
  const create = useAction(CREATE, { isInForm: true });
  const update = useAction(UPDATE, { isInForm: true });
  const isSealed = channel !== undefined && channel.kind !== "EMAIL";
  const form = useDraft(
    {
      name: channel?.name ?? "",
      kind: channel?.kind ?? "SLACK_WEBHOOK",
      destination: { ...NOWHERE, addresses: channel?.addresses ?? [] },
      hasDestination: !isSealed,
      isDefault: channel?.isDefault ?? false,
      ownerNames: namesOf(channel?.owners ?? []),
      minimumSeverity: channel?.minimumSeverity ?? "WARN",
      clearedNamespaceIds: channel?.clearedNamespaces.map((it) => it.id) ?? [],
      showsOwners: channel?.showsOwners ?? true,
      showsExampleValues: channel?.showsExampleValues ?? false,
      downstreamDepth: (channel?.downstreamDepth ?? 1) as Typed,
    },
    channel ? update : create,
  );
  const { kind, destination, hasDestination, ...options } = form.draft;

  async function save() {
    const input = {
      ...options,
      downstreamDepth: Number(options.downstreamDepth),
      destination: inputOf(kind, destination),
    };
    if (channel) {
      const touched = Object.entries(input).filter(([key]) => key in form.edits);
      const change = {
        ...Object.fromEntries(touched),
        ...(!hasDestination && { destination: null }),
      };
      if (!(await update.run({ id: channel.id, input: change }))) return;
      closeForm();
      announce("The channel is saved.");
    } else {
      const created = await create.run({ input });
      if (created) closeForm();
      if (created?.signingSecret) showSigningSecret(created.signingSecret);
    }
  }

  return (
    <Form of={form} verb={channel ? "Save" : "Add channel"} onSubmit={save}>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <TextInput label="Name" required data-autofocus {...form.text("name")} />
        <Select
          label="Kind"
          data={optionsOf(KINDS)}
          allowDeselect={false}
          disabled={channel !== undefined}
          value={kind}
          onChange={(chosen) => chosen && form.set({ kind: chosen, destination: NOWHERE })}
        />
      </SimpleGrid>
      {isSealed && (
        <Checkbox
          label="Replace the destination"
          description={
            kind === "PAGERDUTY"
              ? "Its key is stored encrypted. Pages that are open under it can then not be resolved."
              : "It is stored encrypted and never shown, so give all of it again."
          }
          {...form.flag("hasDestination")}
        />
      )}
      {hasDestination && <DestinationFields kind={kind} {...form.value("destination")} />}

      <Divider label="What it hears of" labelPosition="left" mt={4} />
      <Switch
        label="Default channel"
        description="It hears of every alert."
        {...form.flag("isDefault")}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <OwnerNames
          label="Owners"
          description="It hears of their alerts."
          {...form.value("ownerNames")}
        />
        <Select
          label="Severity"
          description="It hears of nothing milder."
          data={optionsOf(THRESHOLDS)}
          allowDeselect={false}
          {...form.value("minimumSeverity")}
        />
      </SimpleGrid>
      <NamedPicker
        listing="namespaces"
        label="Cleared namespaces"
        description="It hears of a restricted namespace only if that is listed here."
        placeholder="None"
        {...form.value("clearedNamespaceIds")}
      />

      <Divider label="What its messages say" labelPosition="left" mt={4} />
      <Switch label="Name owners and users" {...form.flag("showsOwners")} />
      <Switch
        label="Show example values from the data, unmasked"
        {...form.flag("showsExampleValues")}
      />
      <NumberInput
        label="Downstream hops"
        description="How far the list of affected entities reaches, from 0 to 20."
        required
        min={0}
        max={20}
        allowDecimal={false}
        hideControls
        styles={{ wrapper: { maxWidth: 120 } }}
        {...form.value("downstreamDepth")}
      />
    </Form>
  );
}
