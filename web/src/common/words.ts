import type { AlertStatus, AlertType, Severity } from "../generated/graphql";

export const SEVERITIES: Record<Severity, string> = {
  CRITICAL: "Critical",
  FAIL: "Failure",
  WARN: "Warning",
};

export const STATUSES: Record<AlertStatus, string> = {
  OPEN: "Open",
  RESOLVED: "Resolved",
  RESOLVED_AUTOMATICALLY: "Resolved automatically",
};

export const ALERT_TYPES: Record<AlertType, string> = {
  FAILED_JOB: "Failed job",
  FAILED_DQ_TEST: "Failed test",
  BACKWARDS_INCOMPATIBLE_SCHEMA: "Schema change",
  DISTRIBUTION_ANOMALY: "Anomaly",
  QUALITY_DROP: "Quality drop",
  UNUSUAL_DURATION: "Unusual duration",
  OVERDUE: "Overdue",
  SOURCE_UNHEALTHY: "Silent source",
  CONTRACT_VIOLATION: "Contract violation",
};

const ACRONYMS = /\b(api|dag|ml|odd|tls)\b/gi;

/** An enum's value as words: TEST_SUITE gives "Test suite". */
export function humanised(value: string): string {
  const words = value.toLowerCase().replaceAll("_", " ");
  return (words.charAt(0).toUpperCase() + words.slice(1)).replace(ACRONYMS, (it) =>
    it.toUpperCase(),
  );
}

export function optionsOf<Value extends string>(labels: Record<Value, string>) {
  return Object.entries<string>(labels).map(([value, label]) => ({ value: value as Value, label }));
}

export function number(value: number): string {
  return value.toLocaleString("en", { maximumFractionDigits: 2 });
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/** Its two largest units: "3 h 5 min". */
export function duration(seconds: number): string {
  const whole = Math.round(seconds);
  const parts: [number, string][] = [
    [Math.floor(whole / 86_400), "d"],
    [Math.floor(whole / 3_600) % 24, "h"],
    [Math.floor(whole / 60) % 60, "min"],
    [whole % 60, "s"],
  ];
  const first = parts.findIndex(([count]) => count > 0);
  if (first < 0) return "0 s";
  const shown = parts.slice(first, first + 2).filter(([count]) => count > 0);
  return shown.map((part) => part.join(" ")).join(" ");
}

const TITLE_LENGTH = 110;

/** A heading must leave room on a phone's first screen for what follows. */
export function shortened(text: string, length = TITLE_LENGTH): string {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length).join("")}…` : text;
}

const MOST_NAMES = 4;

export function namesOf(things: { name: string }[]): string[] {
  return things.map((it) => it.name);
}

/** The first few, and how many more. */
export function some(names: string[]): string {
  const rest = names.length - MOST_NAMES;
  return names.slice(0, MOST_NAMES).join(", ") + (rest > 0 ? ` and ${counted(rest, "other")}` : "");
}

export function nameList(things: { name: string }[]): string {
  return namesOf(things)
    .sort((a, b) => a.localeCompare(b))
    .join(", ");
}
