import { useEffect, useState } from "react";
import { refresh } from "../api/client";
import { follow } from "../api/socket";
import { graphql } from "../generated";
import type { ActivityFilter } from "../generated/graphql";

const SPACING_MS = 700;

const ARRIVALS = graphql(`
  subscription ActivityArrivals($filter: ActivityFilter) {
    activityEvents(filter: $filter) {
      isReset
      events {
        event
      }
    }
  }
`);

/** Refreshes the page as events arrive. While it is held, it only counts them. */
export function useArrivals(filter: ActivityFilter, isHeld: boolean) {
  const key = JSON.stringify(filter);
  const [count, setCount] = useState(0);

  useEffect(() => {
    let isFirst = true;
    setCount(0);
    return follow(
      ARRIVALS,
      () => ({ filter: JSON.parse(key) as ActivityFilter }),
      ({ activityEvents: { isReset, events } }) => {
        // What happened between the page's query and the first batch is in neither.
        if (isFirst || isReset) refresh();
        isFirst = false;
        setCount((before) => before + events.length);
      },
    );
  }, [key]);

  function show() {
    setCount(0);
    refresh();
  }

  const isDue = count > 0 && !isHeld;
  useEffect(() => {
    if (!isDue) return;
    const timer = window.setInterval(show, SPACING_MS);
    return () => window.clearInterval(timer);
  }, [isDue]);

  return { count, show };
}
