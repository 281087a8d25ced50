import { useEffect } from "react";
import { graphql } from "../generated";
import { refresh } from "./client";
import { follow } from "./socket";

const SPACING_MS = 1_000;

const ACTIVITY = graphql(`
  subscription AnyActivity($entityIds: [ID!]) {
    batch: activityEvents(filter: { entityIds: $entityIds }) {
      isReset
      events {
        event
      }
    }
  }
`);

const INCIDENTS = graphql(`
  subscription AnyIncidentChange($filter: AlertFilter) {
    batch: incidentEvents(filter: { alerts: $filter }) {
      isReset
      events {
        incidentId
      }
    }
  }
`);

interface Subjects {
  entityIds?: string[];
  incidentIds?: string[];
}

/** Refreshes the page, at most once a second, when something happens to these. */
export function useLiveRefresh(subjects: Subjects) {
  const key = JSON.stringify(subjects);
  useEffect(() => {
    const { entityIds, incidentIds } = JSON.parse(key) as Subjects;
    let timer: number | undefined;
    let refreshedAt = 0;

    function listener() {
      let isFirst = true;
      return ({ batch }: { batch: { isReset: boolean; events: unknown[] } }) => {
        // The first batch marks the start: what happened since the page was read came before it.
        if ((isFirst || batch.isReset || batch.events.length) && timer === undefined) {
          const wait = Math.max(refreshedAt + SPACING_MS - Date.now(), 100);
          timer = window.setTimeout(() => {
            [timer, refreshedAt] = [undefined, Date.now()];
            refresh();
          }, wait);
        }
        isFirst = false;
      };
    }

    const stops = [
      entityIds?.length && follow(ACTIVITY, () => ({ entityIds }), listener()),
      entityIds?.length && follow(INCIDENTS, () => ({ filter: { entityIds } }), listener()),
      incidentIds?.length && follow(INCIDENTS, () => ({ filter: { incidentIds } }), listener()),
    ];
    return () => {
      window.clearTimeout(timer);
      stops.forEach((stop) => stop && stop());
    };
  }, [key]);
}
