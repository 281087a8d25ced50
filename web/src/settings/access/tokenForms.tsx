import { Autocomplete, Select, TagsInput, Text, TextInput } from "@mantine/core";
import { useAction } from "../../api/useAction";
import { useData } from "../../api/useData";
import { closeForm, Form } from "../../common/forms";
import { useDraft } from "../../common/useDraft";
import { namesOf } from "../../common/words";
import { graphql } from "../../generated";
import { showOnce } from "../parts/Copyable";
import { NamespacePicker } from "../parts/NamespacePicker";

const CREATE_FOR_USER = graphql(`
  mutation SettingsUserTokenCreate($userId: ID!, $name: String!, $expiresAt: DateTime) {
    userTokenCreate(userId: $userId, name: $name, expiresAt: $expiresAt) {
      secret
      userErrors {
        field
        message
      }
    }
  }
`);

const CREATE_FOR_PRODUCER = graphql(`
  mutation SettingsIngestionTokenCreate($input: IngestionTokenCreateInput!) {
    ingestionTokenCreate(input: $input) {
      secret
      userErrors {
        field
        message
      }
    }
  }
`);

const SUGGESTIONS = graphql(`
  query SettingsTokenSuggestions {
    dataSources(first: 200) {
      nodes {
        oddrn
      }
    }
    environments {
      name
    }
  }
`);

const LIFETIMES = [
  { value: "7", label: "In 7 days" },
  { value: "30", label: "In 30 days" },
  { value: "90", label: "In 90 days" },
  { value: "365", label: "In a year" },
  { value: "never", label: "Never" },
];

function expiryAfter(days: string): string | null {
  return days === "never" ? null : new Date(Date.now() + Number(days) * 86_400_000).toISOString();
}

function showToken(text: string | null | undefined) {
  if (!text) return;
  closeForm();
  showOnce({
    title: "The new token",
    about: "Send it as a Bearer token, or give it to the tocsin command as TOCSIN_TOKEN.",
    label: "the token",
    text,
  });
}

export function UserTokenForm({ user }: { user: { id: string; name: string } }) {
  const create = useAction(CREATE_FOR_USER, { isInForm: true });
  const form = useDraft({ name: "", days: "90" }, create);

  async function save() {
    const { name, days } = form.draft;
    showToken((await create.run({ userId: user.id, name, expiresAt: expiryAfter(days) }))?.secret);
  }

  return (
    <Form of={form} verb="Create token" onSubmit={save}>
      <Text size="sm">
        It can do all that <b>{user.name}</b> can.
      </Text>
      <TextInput
        label="Name"
        description="What it is for."
        required
        data-autofocus
        {...form.text("name")}
      />
      <Select label="Expires" data={LIFETIMES} allowDeselect={false} {...form.value("days")} />
    </Form>
  );
}

export function IngestionTokenForm() {
  const create = useAction(CREATE_FOR_PRODUCER, { isInForm: true });
  const known = useData(SUGGESTIONS, {}).data;
  const form = useDraft(
    {
      name: "",
      dataSourceOddrns: [] as string[],
      namespaceId: null as string | null,
      environment: "",
      days: "never",
    },
    create,
  );

  async function save() {
    const { days, dataSourceOddrns, environment, ...rest } = form.draft;
    const input = {
      ...rest,
      dataSourceOddrns: dataSourceOddrns.length ? dataSourceOddrns : null,
      environment: environment || null,
      expiresAt: expiryAfter(days),
    };
    showToken((await create.run({ input }))?.secret);
  }

  return (
    <Form of={form} verb="Create token" onSubmit={save}>
      <Text size="sm">It can report and ask the gate, but not read alerts.</Text>
      <TextInput
        label="Name"
        description="What reports with it."
        required
        data-autofocus
        {...form.text("name")}
      />
      <TagsInput
        label="Sources"
        description="The ODDRNs that it may report as. Choose, or type one."
        placeholder={form.draft.dataSourceOddrns.length ? undefined : "Any"}
        data={known?.dataSources.nodes.map((it) => it.oddrn)}
        splitChars={[]}
        {...form.value("dataSourceOddrns")}
      />
      <Autocomplete
        label="Environment"
        description="All that it reports is of this one."
        placeholder="As each report says"
        data={namesOf(known?.environments ?? [])}
        {...form.value("environment")}
      />
      <NamespacePicker
        description="Where the sources that it registers go."
        {...form.value("namespaceId")}
      />
      <Select label="Expires" data={LIFETIMES} allowDeselect={false} {...form.value("days")} />
    </Form>
  );
}
