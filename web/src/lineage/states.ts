import { SEVERITIES } from "../common/words";
import type { ActivityKind, LineageEntityFragment } from "../generated/graphql";
import type { Edge } from "./layout";

export const STATES = {
  ...SEVERITIES,
  HALTED: "Halted",
  AT_RISK: "Below an alert",
  CLEAR: "No alert",
};

export type State = keyof typeof STATES;

/** Not each run, of which a graph's jobs can have many a second. */
export const STATE_CHANGES: ActivityKind[] = [
  "ALERT_OPENED",
  "ALERT_ESCALATED",
  "ALERT_RESOLVED",
  "ALERT_RESOLVED_AUTOMATICALLY",
  "ALERT_REOPENED",
  "HALTS_CHANGED",
  "LINEAGE_ADDED",
  "LINEAGE_DELETED",
];

export function statesOf(entities: LineageEntityFragment[], edges: Edge[]): Map<string, State> {
  // A set's loop also visits what is added to it meanwhile.
  const reached = new Set(entities.filter((it) => it.openSeverity).map((it) => it.id));
  for (const id of reached) {
    for (const [source, target] of edges) if (source === id) reached.add(target);
  }
  function stateOf({ id, openSeverity, haltConfig }: LineageEntityFragment): State {
    if (openSeverity) return openSeverity;
    if (haltConfig.halts.length) return "HALTED";
    return reached.has(id) ? "AT_RISK" : "CLEAR";
  }
  return new Map(entities.map((it) => [it.id, stateOf(it)]));
}
