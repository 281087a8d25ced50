import { useEffect } from "react";
import { refresh } from "../api/client";

const LONGEST_WAIT_MS = 86_400_000;
const CLOCK_SKEW_MS = 2_000;

/** A halt that runs out, or a window that begins, is no event. */
export function useRefreshAt(times: string[]) {
  const next = Math.min(...times.map(Date.parse).filter((it) => it + CLOCK_SKEW_MS > Date.now()));
  useEffect(() => {
    const wait = next + CLOCK_SKEW_MS - Date.now();
    if (wait > LONGEST_WAIT_MS) return;
    const timer = window.setTimeout(refresh, wait);
    return () => window.clearTimeout(timer);
  }, [next]);
}
