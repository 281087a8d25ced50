import { Select, SimpleGrid, TextInput } from "@mantine/core";
import { useAction } from "../api/useAction";
import { Form } from "../common/forms";
import { useDraft } from "../common/useDraft";
import { optionsOf } from "../common/words";
import type { ChannelKind } from "../generated/graphql";
import { showSigningSecret } from "../settings/channels/ChannelForm";
import { DestinationFields } from "../settings/channels/DestinationFields";
import { CREATE } from "../settings/channels/documents";
import { inputOf, KINDS, NOWHERE } from "../settings/channels/kinds";

export function FirstChannelForm() {
  const create = useAction(CREATE, { isInForm: true });
  const form = useDraft(
    { name: "On call", kind: "SLACK_WEBHOOK" as ChannelKind, destination: NOWHERE },
    create,
  );
  const { name, kind, destination } = form.draft;

  async function save() {
    const input = { name, isDefault: true, destination: inputOf(kind, destination) };
    const secret = (await create.run({ input }))?.signingSecret;
    if (secret) showSigningSecret(secret);
  }

  return (
    <Form of={form} verb="Add channel" onSubmit={save} isInline>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <TextInput label="Name" required {...form.text("name")} />
        <Select
          label="Kind"
          data={optionsOf(KINDS)}
          allowDeselect={false}
          value={kind}
          onChange={(chosen) => chosen && form.set({ kind: chosen, destination: NOWHERE })}
        />
      </SimpleGrid>
      <DestinationFields kind={kind} {...form.value("destination")} />
    </Form>
  );
}
