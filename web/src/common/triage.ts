import { announce, announceRefusals, mutate, type Outcome } from "../api/useAction";
import { graphql } from "../generated";
import { confirm } from "./confirm";
import { counted } from "./words";

const RESOLVE = graphql(`
  mutation AlertsResolve($ids: [ID!]!, $note: String) {
    alertsResolve(ids: $ids, note: $note) {
      alerts {
        id
      }
      userErrors {
        message
      }
    }
  }
`);

const REOPEN = graphql(`
  mutation AlertReopen($id: ID!, $note: String) {
    alertReopen(id: $id, note: $note) {
      userErrors {
        message
      }
    }
  }
`);

const RESOLVE_INCIDENT = graphql(`
  mutation IncidentResolve($id: ID!, $note: String) {
    incidentResolve(id: $id, note: $note) {
      userErrors {
        message
      }
    }
  }
`);

const ACKNOWLEDGE = graphql(`
  mutation IncidentAcknowledge($id: ID!) {
    incidentAcknowledge(id: $id) {
      userErrors {
        message
      }
    }
  }
`);

export interface Summarised {
  id: string;
  summary: string;
}

type Done = () => void;

function named(things: Summarised[], noun: string) {
  return things.length === 1 ? `this ${noun}` : counted(things.length, noun);
}

function listed(things: Summarised[]) {
  const [first] = things;
  const rest = things.length > 1 ? ` And ${counted(things.length - 1, "more", "more")}.` : "";
  return `${first?.summary}${rest}`;
}

/** One at a time, so that a refusal stops none of the others. */
async function each(
  things: Summarised[],
  act: (id: string) => Promise<Outcome<unknown>>,
  inWords: (count: number) => string,
) {
  const outcomes = [];
  for (const { id } of things) outcomes.push(await act(id));
  announceRefusals(outcomes.flatMap((it) => it.refusals));
  const count = outcomes.filter((it) => !it.refusals.length).length;
  if (count) announce(inWords(count));
}

export function resolveAlerts(alerts: Summarised[], onDone?: Done) {
  confirm({
    title: `Resolve ${named(alerts, "alert")}?`,
    text: listed(alerts),
    verb: "Resolve",
    takesNote: true,
    async act(note) {
      const { payload, refusals } = await mutate(RESOLVE, { ids: alerts.map((it) => it.id), note });
      announceRefusals(refusals);
      if (payload?.alerts.length) announce(`Resolved ${counted(payload.alerts.length, "alert")}.`);
      onDone?.();
    },
  });
}

export function reopenAlerts(alerts: Summarised[], onDone?: Done) {
  confirm({
    title: `Reopen ${named(alerts, "alert")}?`,
    text: listed(alerts),
    verb: "Reopen",
    takesNote: true,
    act: (note) =>
      each(
        alerts,
        (id) => mutate(REOPEN, { id, note }),
        (n) => `Reopened ${counted(n, "alert")}.`,
      ).then(onDone),
  });
}

export function resolveIncidents(
  incidents: (Summarised & { openAlertCount: number })[],
  onDone?: Done,
) {
  const alertCount = incidents.reduce((sum, it) => sum + it.openAlertCount, 0);
  confirm({
    title: `Resolve ${named(incidents, "incident")}, with ${counted(alertCount, "open alert")}?`,
    text: listed(incidents),
    verb: "Resolve",
    takesNote: true,
    act: (note) =>
      each(
        incidents,
        (id) => mutate(RESOLVE_INCIDENT, { id, note }),
        (n) => `Resolved ${counted(n, "incident")}.`,
      ).then(onDone),
  });
}

export function acknowledge(incidents: Summarised[]) {
  return each(
    incidents,
    (id) => mutate(ACKNOWLEDGE, { id }),
    (n) => `Acknowledged ${counted(n, "incident")}.`,
  );
}
