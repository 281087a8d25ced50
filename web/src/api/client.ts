import { Client, fetchExchange, mapExchange } from "urql";
import { Signal } from "./signal";

/** The server takes the session's cookie only with this header. */
export const CONSOLE_HEADERS = { "X-Tocsin-Console": "1" };

export const isSignedOut = new Signal(false);

/** Grows whenever what is on screen may be out of date. */
export const freshness = new Signal(0);

export function refresh() {
  freshness.set(freshness.value + 1);
}

/** It keeps no cache: an on-call engineer must never be shown an old answer as the present one. */
export const client = new Client({
  url: "/graphql",
  preferGetMethod: false,
  fetchOptions: { headers: { ...CONSOLE_HEADERS, accept: "application/json" } },
  exchanges: [
    mapExchange({
      onError(error) {
        if (error.graphQLErrors.some((each) => each.extensions.code === "UNAUTHENTICATED")) {
          isSignedOut.set(true);
        }
      },
    }),
    fetchExchange,
  ],
});
