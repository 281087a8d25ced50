import { announce, announceRefusals, mutate } from "../api/useAction";
import { confirm } from "../common/confirm";
import { acknowledge, reopenAlerts, resolveAlerts, resolveIncidents } from "../common/triage";
import { counted } from "../common/words";
import { graphql } from "../generated";
import { isIncident, type Row, type Selection } from "./feeds";

const RESOLVE_MATCHING = graphql(`
  mutation QueueResolveMatching(
    $view: AlertView!
    $filter: AlertFilter!
    $cursor: String!
    $note: String
  ) {
    alertsResolveMatching(view: $view, filter: $filter, eventCursor: $cursor, note: $note) {
      resolvedCount
      sparedCount
      userErrors {
        message
      }
    }
  }
`);

export interface Action {
  label: string;
  key: string;
  appliesTo(row: Row): boolean;
  run(rows: Row[], onDone?: () => void): void;
}

export const ACTIONS: Action[] = [
  {
    label: "Acknowledge",
    key: "a",
    appliesTo: (row) => isIncident(row) && row.status === "OPEN" && !row.acknowledgedAt,
    run: (rows, onDone) => void acknowledge(rows).then(onDone),
  },
  {
    label: "Resolve",
    key: "e",
    appliesTo: (row) => row.status === "OPEN",
    run: (rows, onDone) =>
      rows.every(isIncident) ? resolveIncidents(rows, onDone) : resolveAlerts(rows, onDone),
  },
  {
    label: "Reopen",
    key: "r",
    appliesTo: (row) => !isIncident(row) && row.status !== "OPEN",
    run: reopenAlerts,
  },
];

export function pathOf(row: Row): string {
  return `/${isIncident(row) ? "incidents" : "alerts"}/${row.id}`;
}

export function resolveMatching({ view, filter }: Selection, cursor: string) {
  confirm({
    title: "Resolve every matching alert?",
    text: "This covers all open alerts in this view that match its filters, listed here or not. Any that opens or changes after what you have seen stays open.",
    verb: "Resolve all",
    takesNote: true,
    isDangerous: true,
    async act(note) {
      const { payload, refusals } = await mutate(RESOLVE_MATCHING, { view, filter, cursor, note });
      announceRefusals(refusals);
      if (!payload || refusals.length) return;
      const spared = payload.sparedCount
        ? ` Left ${counted(payload.sparedCount, "alert")} open.`
        : "";
      announce(`Resolved ${counted(payload.resolvedCount, "alert")}.${spared}`);
    },
  });
}
