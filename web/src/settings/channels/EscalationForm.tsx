import { NumberInput, Text } from "@mantine/core";
import { useAction } from "../../api/useAction";
import { closeForm, Form } from "../../common/forms";
import { NamedSelect } from "../../common/NamedPicker";
import { useDraft, type Typed } from "../../common/useDraft";
import { graphql } from "../../generated";
import type { SettingsChannelFragment } from "../../generated/graphql";

const WEEK_IN_MINUTES = 7 * 24 * 60;

const SET = graphql(`
  mutation SettingsEscalationSet($id: ID!, $to: EscalationInput) {
    channelEscalationSet(id: $id, to: $to) {
      userErrors {
        field
        message
      }
    }
  }
`);

export function EscalationForm({ channel }: { channel: SettingsChannelFragment }) {
  const set = useAction(SET, { isInForm: true });
  const form = useDraft(
    {
      channelId: channel.escalation?.channel.id ?? null,
      afterMinutes: (channel.escalation?.afterMinutes ?? 15) as Typed,
    },
    set,
  );
  const { channelId, afterMinutes } = form.draft;

  async function save() {
    const to = channelId ? { channelId, afterMinutes: Number(afterMinutes) } : null;
    if (await set.run({ id: channel.id, to })) closeForm();
  }

  return (
    <Form of={form} verb="Save" onSubmit={save}>
      <Text size="sm">
        When <b>{channel.name}</b> is told of an incident and nobody acknowledges it in time,
        another channel is told.
      </Text>
      <NamedSelect
        listing="channels"
        clearable
        label="Escalate to"
        placeholder="Nowhere"
        except={channel.id}
        {...form.value("channelId")}
      />
      <NumberInput
        label="After how many minutes"
        required
        disabled={!channelId}
        min={1}
        max={WEEK_IN_MINUTES}
        allowDecimal={false}
        hideControls
        {...form.value("afterMinutes")}
      />
    </Form>
  );
}
