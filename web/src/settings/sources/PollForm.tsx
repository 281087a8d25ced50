import {
  Checkbox,
  NumberInput,
  PasswordInput,
  SegmentedControl,
  SimpleGrid,
  TextInput,
} from "@mantine/core";
import { useAction } from "../../api/useAction";
import { closeForm, Form } from "../../common/forms";
import { useDraft, type Typed } from "../../common/useDraft";
import { graphql } from "../../generated";
import type { SettingsSourceFragment } from "../../generated/graphql";

const DAY_IN_MINUTES = 24 * 60;

const SET = graphql(`
  mutation SettingsPollSet($input: AirflowPollInput!) {
    airflowPollSet(input: $input) {
      userErrors {
        field
        message
      }
    }
  }
`);

const WAYS = [
  { value: "password", label: "User and password" },
  { value: "token", label: "Bearer token" },
];

export function PollForm({ source }: { source?: SettingsSourceFragment }) {
  const poll = source?.airflowPoll;
  const set = useAction(SET, { isInForm: true });
  const form = useDraft(
    {
      url: poll?.url ?? "",
      namespace: poll?.namespace ?? "airflow-prod",
      environment: source?.environment ?? "production",
      minutes: ((poll?.intervalSeconds ?? 600) / 60) as Typed,
      way: "password",
      username: "",
      secret: "",
      replacesPush: false,
    },
    set,
  );
  const { minutes, way, username, secret, ...rest } = form.draft;
  const needsCredentials = rest.url !== poll?.url || (way === "password" && !!username);

  async function save() {
    const given = way === "token" ? { token: secret } : { username, password: secret };
    const input = {
      ...rest,
      intervalSeconds: Math.round(Number(minutes) * 60),
      credentials: secret ? given : null,
    };
    if (await set.run({ input })) closeForm();
  }

  return (
    <Form of={form} verb={poll ? "Save" : "Start polling"} onSubmit={save}>
      <TextInput
        label="Airflow's address"
        description="Polling needs nothing installed there, but sees only DAG runs, not tasks or lineage."
        placeholder="https://airflow.example.com"
        required
        data-autofocus
        {...form.text("url")}
      />
      <SegmentedControl
        size="xs"
        aria-label="Credentials"
        data={WAYS}
        value={way}
        onChange={(chosen) => form.set({ way: chosen })}
      />
      {way === "password" && (
        <TextInput
          label="User"
          description="With Airflow's Viewer role."
          required={needsCredentials}
          {...form.text("username")}
        />
      )}
      <PasswordInput
        label={way === "token" ? "Token" : "Password"}
        description={
          needsCredentials ? "It is stored encrypted." : "Leave it empty to keep the credentials."
        }
        autoComplete="new-password"
        required={needsCredentials}
        {...form.text("secret")}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <TextInput
          label="OpenLineage namespace"
          required
          disabled={!!poll}
          {...form.text("namespace")}
        />
        <TextInput label="Environment" required disabled={!!poll} {...form.text("environment")} />
      </SimpleGrid>
      <NumberInput
        label="Minutes between polls"
        required
        min={1}
        max={DAY_IN_MINUTES}
        decimalScale={2}
        hideControls
        {...form.value("minutes")}
      />
      {!poll && (
        <Checkbox
          label="Take over from the OpenLineage provider"
          description="If it reports under this namespace. Its events are then refused."
          {...form.flag("replacesPush")}
        />
      )}
    </Form>
  );
}
