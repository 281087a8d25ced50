import { Button, CloseButton, Group, Input, Stack, TagsInput, TextInput } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import type { ChannelKind } from "../../generated/graphql";
import { UnlessMailing } from "../parts/warnings";
import type { Destination } from "./kinds";

const MOST_MENTIONS = 20;

interface Field {
  key: "url" | "secret" | "slackChannel";
  label: string;
  description: string;
  placeholder?: string;
  isOptional?: boolean;
}

const FIELDS: Record<ChannelKind, Field[]> = {
  SLACK_WEBHOOK: [
    {
      key: "url",
      label: "Webhook URL",
      description: "From your Slack app's Incoming Webhooks page.",
      placeholder: "https://hooks.slack.com/services/…",
    },
  ],
  SLACK_BOT: [
    {
      key: "secret",
      label: "Bot token",
      description: "With the scope chat:write. A bot keeps each incident in one thread.",
      placeholder: "xoxb-…",
    },
    {
      key: "slackChannel",
      label: "Slack channel",
      description: "The id or name of one that the bot is in.",
    },
    { key: "url", label: "API URL", description: "Only for GovSlack.", isOptional: true },
  ],
  TEAMS: [
    {
      key: "url",
      label: "Workflow URL",
      description: "Of a workflow that “Anyone” may trigger.",
      placeholder: "https://…",
    },
  ],
  EMAIL: [],
  PAGERDUTY: [
    {
      key: "secret",
      label: "Integration key",
      description: "Of a service's Events API v2 integration.",
    },
    {
      key: "url",
      label: "Events URL",
      description: "Empty for the US. The EU's is https://events.eu.pagerduty.com/v2/enqueue.",
      isOptional: true,
    },
  ],
  WEBHOOK: [
    {
      key: "url",
      label: "URL",
      description: "It gets signed JSON. The signing secret is shown next.",
      placeholder: "https://…",
    },
  ],
  ODD_WEBHOOK: [
    {
      key: "url",
      label: "URL",
      description: "It gets ODD Platform's JSON, unsigned.",
      placeholder: "https://…",
    },
  ],
};

type Mentions = Destination["mentions"];

function MentionFields({ value, onChange }: { value: Mentions; onChange: (to: Mentions) => void }) {
  return (
    <Input.Wrapper
      label="Mentions"
      labelElement="div"
      description="Whom a critical alert mentions."
    >
      <Stack gap={6} mt={6} align="flex-start">
        {value.map((mention, n) => (
          <Group key={n} gap={6} wrap="nowrap" w="100%">
            <TextInput
              aria-label={`Name of mention ${n + 1}`}
              placeholder="Name"
              required
              flex={2}
              value={mention.name}
              onChange={(e) => onChange(value.with(n, { ...mention, name: e.target.value }))}
            />
            <TextInput
              aria-label={`Id of mention ${n + 1}`}
              placeholder="Principal name or Entra id"
              required
              flex={3}
              value={mention.id}
              onChange={(e) => onChange(value.with(n, { ...mention, id: e.target.value }))}
            />
            <CloseButton
              aria-label={`Remove mention ${n + 1}`}
              onClick={() => onChange(value.toSpliced(n, 1))}
            />
          </Group>
        ))}
        <Button
          variant="default"
          size="xs"
          leftSection={<IconPlus size={14} aria-hidden />}
          disabled={value.length >= MOST_MENTIONS}
          onClick={() => onChange([...value, { id: "", name: "" }])}
        >
          Add a mention
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}

interface Props {
  kind: ChannelKind;
  value: Destination;
  error?: string;
  onChange: (value: Destination) => void;
}

export function DestinationFields({ kind, value, error, onChange }: Props) {
  return (
    <>
      {FIELDS[kind].map(({ key, isOptional, ...words }) => (
        <TextInput
          key={key}
          {...words}
          required={!isOptional}
          spellCheck={false}
          value={value[key]}
          onChange={(event) => onChange({ ...value, [key]: event.target.value })}
        />
      ))}
      {kind === "EMAIL" && (
        <>
          <TagsInput
            label="Addresses"
            description="Each gets a mail of its own."
            placeholder="oncall@example.com"
            withAsterisk
            splitChars={[",", ";", " "]}
            value={value.addresses}
            onChange={(addresses) => onChange({ ...value, addresses })}
          />
          <UnlessMailing />
        </>
      )}
      {kind === "TEAMS" && (
        <MentionFields
          value={value.mentions}
          onChange={(mentions) => onChange({ ...value, mentions })}
        />
      )}
      {error && <Input.Error role="alert">{error}</Input.Error>}
    </>
  );
}
