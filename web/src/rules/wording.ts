import { ALERT_TYPES, humanised, SEVERITIES } from "../common/words";
import {
  ActivityKind,
  RuleSource,
  type ConditionEffect,
  type ConditionKind,
  type RuleFieldsFragment,
  type RuleRelation,
} from "../generated/graphql";
import type { SourceOffer } from "./draft";

/** Only their names. Which of them a source takes, and with what values, is the API's to say. */
export const CONDITIONS: Record<ConditionKind, string> = {
  ENTITY_NAMES: "Entity or its parent",
  DOMAIN_NAMES: "Domain",
  OWNER_NAMES: "Owner",
  TABLE_NAMES: "Tested table",
  TARGET_NAMES: "Contract's target",
  IS_BOT: "Caused by a bot",
  EVENT_TYPES: "Kind of event",
  UPDATER_NAMES: "User or token",
  METADATA_CHANGES: "Changed metadata",
  ENTITY_IDS: "Exact entity",
  MENTIONED_NAMES: "Mention",
  TAG_NAMES: "Tag",
  SEVERITIES: "Severity",
  ALERT_TYPES: "Alert type",
  DATA_SOURCES: "Data source",
  ENVIRONMENTS: "Environment",
  UPSTREAM_OF: "Upstream",
  DOWNSTREAM_OF: "Downstream",
  SCHEMA_CHANGED: "Schema changed",
  METRICS_UPDATED: "Metrics updated",
  RUN_STATUSES: "Status",
  RUN_STATUSES_IN_SUITES: "Status in a suite",
};

export const RELATIONS: Record<RuleRelation, string> = {
  OWNERS: "Owners",
  DOWNSTREAM_OWNERS: "Downstream owners",
  RECIPIENTS: "Recipients",
  ADMINS: "Admins",
  ASSIGNEE: "The assignee",
  MENTIONED: "Whoever is mentioned",
};

export const SCHEDULES: Record<string, string> = {
  "0 * * * *": "Every hour",
  "0 9 * * *": "Every day at 09:00",
  "0 9 * * 1-5": "Weekdays at 09:00",
  "0 9 * * 1": "Mondays at 09:00",
};

export function sourceName(source: string): string {
  return source === "ALL" ? "Everything" : humanised(source);
}

export function effectsOf(kind: ConditionKind, isFlag: boolean): Record<ConditionEffect, string> {
  if (isFlag) return { INCLUDE: "yes", EXCLUDE: "no" };
  if (kind === "UPSTREAM_OF" || kind === "DOWNSTREAM_OF")
    return { INCLUDE: "of", EXCLUDE: "not of" };
  return { INCLUDE: "is", EXCLUDE: "is not" };
}

/** For one of the values that the API lists. */
export function optionName(option: string): string {
  const known: Record<string, string> = { ...SEVERITIES, ...ALERT_TYPES };
  return known[option] ?? humanised(option);
}

/** A refusal names things as the API does, such as `eventTypes`, which the builder never shows. */
export function inBuildersWords(message: string, { filters, triggers }: SourceOffer): string {
  const names = new Map<string, string>([
    ...Object.values(ActivityKind).map((it) => [it, optionName(it)] as const),
    ...Object.values(RuleSource).map((it) => [it, sourceName(it)] as const),
    ...Object.entries(RELATIONS),
    ...[...filters, ...triggers].map((it) => [it.inputField, CONDITIONS[it.kind]] as const),
  ]);
  // What stands in single quotes is the person's own text.
  return message.replace(/(?<!\w)'[^']*'|\w+/g, (it) =>
    names.has(it) ? `“${names.get(it)}”` : it,
  );
}

export function destinationName({
  channel,
  user,
  relation,
}: RuleFieldsFragment["destinations"][number]): string {
  if (relation) return RELATIONS[relation];
  const state = channel?.isDeleted ? " (deleted)" : channel?.isPaused ? " (paused)" : "";
  return `${(channel ?? user)?.name}${state}`;
}
