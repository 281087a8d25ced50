import { graphql } from "../generated";
import type {
  RecipientScope,
  RecipientsFragment,
  RecipientTargetInput,
} from "../generated/graphql";

graphql(`
  fragment Recipients on RecipientConfig {
    version
    count
    availableScopes
    canSetAll
    recipients {
      name
      address
      email
      scopes
      minimumDrop
      user {
        id
      }
      channel {
        id
        kind
      }
    }
  }
`);

export const SCOPES: Record<RecipientScope, string> = {
  FAILURE: "Failures",
  CHANGE: "Changes",
  QUALITY: "Quality",
};

export interface RecipientRow {
  /** The user's or channel's id, or the custom address. */
  key: string;
  target: RecipientTargetInput;
  name: string;
  beneath: string;
  /** PagerDuty takes only failures. */
  isPager?: boolean;
  scopes: RecipientScope[];
  minimumDrop: number | null;
}

/** By key. Null is a removal. */
export type RowEdits = Map<string, RecipientRow | null>;

export const CUSTOM = "Custom address";

export function rowsOf({ recipients }: RecipientsFragment): RecipientRow[] {
  return recipients.map(({ user, channel, name, address, email, scopes, minimumDrop }) => ({
    key: user?.id ?? channel?.id ?? name.toLowerCase(),
    target: user
      ? { userId: user.id }
      : channel
        ? { channelId: channel.id }
        : { email: email ?? name },
    name,
    beneath: channel ? "Channel" : user ? (address ?? "Has no email address") : CUSTOM,
    isPager: channel?.kind === "PAGERDUTY",
    scopes,
    minimumDrop: minimumDrop ?? null,
  }));
}

/** Rows that the person did not touch follow what is saved, so another's change is kept. */
export function edited(saved: RecipientRow[], edits: RowEdits): RecipientRow[] {
  const all = new Map<string, RecipientRow | null>([
    ...saved.map((row) => [row.key, row] as const),
    ...edits,
  ]);
  return [...all.values()].filter((row) => row !== null);
}

function hearsOf({ scopes, minimumDrop }: RecipientRow): string {
  const drop = minimumDrop ? ` (≥ ${minimumDrop}%)` : "";
  return scopes.map((it) => SCOPES[it].toLowerCase() + (it === "QUALITY" ? drop : "")).join(", ");
}

export function differences(before: RecipientRow[], after: RecipientRow[]): string[] {
  const earlier = new Map(before.map((row) => [row.key, hearsOf(row)]));
  const kept = new Set(after.map((row) => row.key));
  return [
    ...after
      .filter((row) => earlier.get(row.key) !== hearsOf(row))
      .map((row) => `${row.name} now hears of ${hearsOf(row)}.`),
    ...before.filter((row) => !kept.has(row.key)).map((row) => `${row.name} was removed.`),
  ];
}
