import { useEffect } from "react";
import { refresh } from "../api/client";

/** For what no subscription reports, such as deliveries and health. Null stops it. */
export function usePolling(seconds: number | null) {
  useEffect(() => {
    if (seconds === null) return;
    const timer = window.setInterval(() => document.hidden || refresh(), seconds * 1_000);
    return () => window.clearInterval(timer);
  }, [seconds]);
}
