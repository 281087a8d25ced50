import type { ChannelKind, DestinationInput } from "../../generated/graphql";

export interface Destination {
  url: string;
  secret: string;
  slackChannel: string;
  addresses: string[];
  mentions: { id: string; name: string }[];
}

export const NOWHERE: Destination = {
  url: "",
  secret: "",
  slackChannel: "",
  addresses: [],
  mentions: [],
};

export const KINDS: Record<ChannelKind, string> = {
  SLACK_WEBHOOK: "Slack webhook",
  SLACK_BOT: "Slack bot",
  TEAMS: "Microsoft Teams",
  EMAIL: "Email",
  PAGERDUTY: "PagerDuty",
  WEBHOOK: "Webhook",
  ODD_WEBHOOK: "ODD webhook",
};

export function inputOf(kind: ChannelKind, destination: Destination): DestinationInput {
  const { url, secret, slackChannel, addresses, mentions } = destination;
  switch (kind) {
    case "SLACK_WEBHOOK":
      return { slackWebhook: { url } };
    case "SLACK_BOT":
      return { slackBot: { token: secret, channel: slackChannel, apiUrl: url || null } };
    case "TEAMS":
      return { teams: { url, mentions } };
    case "EMAIL":
      return { email: { addresses } };
    case "PAGERDUTY":
      return { pagerDuty: { routingKey: secret, url: url || null } };
    case "WEBHOOK":
      return { webhook: { url } };
    case "ODD_WEBHOOK":
      return { oddWebhook: { url } };
  }
}
