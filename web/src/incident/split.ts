import { useNavigate } from "react-router";
import { announce, announceRefusals, mutate } from "../api/useAction";
import { confirm } from "../common/confirm";
import type { Summarised } from "../common/triage";
import { counted } from "../common/words";
import { graphql } from "../generated";

const SPLIT = graphql(`
  mutation SplitIncident($alertIds: [ID!]!) {
    incidentSplit(alertIds: $alertIds) {
      incident {
        id
      }
      userErrors {
        message
      }
    }
  }
`);

/** Asks, splits, and goes to the new incident. */
export function useSplit() {
  const navigate = useNavigate();
  return (alerts: Summarised[]) =>
    confirm({
      title: `Split off ${counted(alerts.length, "alert")}?`,
      text: `All that follows them goes too, into a new incident whose cause is: ${alerts[0]?.summary}`,
      verb: "Split off",
      async act() {
        const { payload, refusals } = await mutate(SPLIT, { alertIds: alerts.map((it) => it.id) });
        announceRefusals(refusals);
        if (!payload?.incident) return;
        announce("This is the new incident.");
        await navigate(`/incidents/${payload.incident.id}`);
      },
    });
}
