import { ALERT_TYPES, humanised, SEVERITIES } from "../common/words";
import type {
  ConditionEffect,
  ConditionKind,
  RuleFieldsFragment,
  RuleRelation,
} from "../generated/graphql";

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

export function destinationName({
  channel,
  user,
  relation,
}: RuleFieldsFragment["destinations"][number]): string {
  if (relation) return RELATIONS[relation];
  const state = channel?.isDeleted ? " (deleted)" : channel?.isPaused ? " (paused)" : "";
  return `${(channel ?? user)?.name}${state}`;
}
