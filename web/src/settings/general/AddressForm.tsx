import { Text, TextInput } from "@mantine/core";
import { announce, useAction } from "../../api/useAction";
import { Form } from "../../common/forms";
import { useDraft } from "../../common/useDraft";
import { graphql } from "../../generated";
import type { SettingsAddressFragment } from "../../generated/graphql";

graphql(`
  fragment SettingsAddress on Settings {
    baseUrl
    isBaseUrlChosen
    isBaseUrlFixed
  }
`);

export const UPDATE = graphql(`
  mutation SettingsUpdate($input: SettingsUpdateInput!) {
    settingsUpdate(input: $input) {
      userErrors {
        field
        message
      }
    }
  }
`);

const LOOPBACK = /^https?:\/\/(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])(:|\/|$)/i;

export function AddressForm({ settings }: { settings: SettingsAddressFragment }) {
  const update = useAction(UPDATE, { isInForm: true });
  const form = useDraft(
    { baseUrl: settings.isBaseUrlChosen ? settings.baseUrl : location.origin },
    update,
  );
  if (settings.isBaseUrlFixed) {
    return (
      <Text size="sm">
        <b>{settings.baseUrl}</b>, as the server's TOCSIN_BASE_URL says. To change it, change that.
      </Text>
    );
  }
  const save = async () =>
    (await update.run({ input: form.draft })) && announce("The address is saved.");
  return (
    <Form
      of={form}
      verb="Save address"
      onSubmit={save}
      isInline
      isDisabled={settings.isBaseUrlChosen && form.draft.baseUrl === settings.baseUrl}
    >
      <TextInput
        label="Address"
        description={
          !settings.isBaseUrlChosen && `Until you save one, links use ${settings.baseUrl}.`
        }
        placeholder="https://tocsin.example.com"
        inputMode="url"
        required
        withAsterisk={false}
        maw={480}
        {...form.text("baseUrl")}
      />
      {LOOPBACK.test(form.draft.baseUrl) && (
        <Text size="xs" c="dimmed">
          It works only on the machine that runs Tocsin, which will do for a trial.
        </Text>
      )}
    </Form>
  );
}
