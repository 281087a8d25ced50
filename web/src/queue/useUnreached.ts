import { useEffect, useRef, useState } from "react";
import { ask } from "../api/requests";
import { graphql } from "../generated";

const LOOK_MS = 1_000;
/** A delivery can fail, or get through, long after its alert was routed. */
const LASTS_MS = 20_000;

const REACH = graphql(`
  query QueueReach($ids: [ID!]!) {
    nodes(ids: $ids) {
      ... on Alert {
        id
        reach
      }
    }
  }
`);

/** Which of the alerts on screen reached nobody. That is settled after their events, so it asks. */
export function useUnreached(alertIds: string[]): Set<string> {
  const [unreached, setUnreached] = useState(new Set<string>());
  const wanted = useRef(alertIds);
  useEffect(() => void (wanted.current = alertIds));
  useEffect(() => {
    let known = new Map<string, { isUnreached: boolean; at: number }>();
    let timer: number | undefined;
    let isStopped = false;

    async function look() {
      const now = Date.now();
      known = new Map([...known].filter(([, each]) => now - each.at < 2 * LASTS_MS));
      const ids = wanted.current.filter((id) => now - (known.get(id)?.at ?? 0) > LASTS_MS);
      const found =
        ids.length && !document.hidden ? await ask(REACH, { ids }).catch(() => null) : null;
      if (isStopped) return;
      for (const alert of found?.nodes ?? []) {
        if (alert && "reach" in alert && alert.reach !== "UNDECIDED") {
          known.set(alert.id, { isUnreached: alert.reach === "NOBODY", at: now });
        }
      }
      if (found)
        setUnreached(new Set([...known].filter(([, it]) => it.isUnreached).map(([id]) => id)));
      timer = window.setTimeout(look, LOOK_MS);
    }

    void look();
    return () => {
      isStopped = true;
      window.clearTimeout(timer);
    };
  }, []);
  return unreached;
}
