import { createClient } from "graphql-ws";
import type { TypedDocumentString } from "../generated/graphql";
import { isSignedOut, refresh } from "./client";
import { Signal } from "./signal";

const PING_MS = 10_000;
const PONG_MS = 5_000;
const RETRY_MS = 1_000;
const FORBIDDEN = 4403;

/** When the connection was lost, while it is. */
export const lostAt = new Signal<Date | null>(null);

let pongTimer: number | undefined;

function noteLoss() {
  if (!lostAt.value) lostAt.set(new Date());
}

const socket = createClient({
  url: `${location.origin.replace("http", "ws")}/graphql`,
  // Its own retry would send a subscription again with the cursor that it began with.
  retryAttempts: 0,
  lazyCloseTimeout: 60_000,
  keepAlive: PING_MS,
  connectionAckWaitTimeout: 2 * PONG_MS,
  on: {
    connected() {
      if (lostAt.value) {
        lostAt.set(null);
        refresh();
      }
    },
    // A dead network closes nothing, so only a missing answer shows it.
    ping(isReceived) {
      if (!isReceived) pongTimer = window.setTimeout(() => socket.terminate(), PONG_MS);
    },
    pong: () => window.clearTimeout(pongTimer),
    closed: () => window.clearTimeout(pongTimer),
  },
});

/** Subscribes until it is stopped, again after each loss, with the variables of that moment. */
export function follow<Result, Variables extends Record<string, unknown>>(
  document: TypedDocumentString<Result, Variables>,
  variables: () => Variables,
  onData: (data: Result) => void,
): () => void {
  let stop = () => {};
  let timer: number | undefined;
  let isStopped = false;
  let failures = 0;

  function retry() {
    if (isStopped || isSignedOut.value) return;
    timer = window.setTimeout(start, RETRY_MS * (Math.min(failures++, 4) + Math.random()));
  }

  function start() {
    stop = socket.subscribe<Result>(
      { query: document.toString(), variables: variables() },
      {
        next({ data }) {
          if (!data || isStopped) return;
          failures = 0;
          if (lostAt.value) lostAt.set(null);
          onData(data);
        },
        error(cause) {
          noteLoss();
          // A query finds out whether the session has ended.
          if (Array.isArray(cause) || (cause as CloseEvent).code === FORBIDDEN) refresh();
          retry();
        },
        complete() {
          if (isStopped) return;
          refresh();
          retry();
        },
      },
    );
  }

  start();
  return () => {
    isStopped = true;
    window.clearTimeout(timer);
    stop();
  };
}
