// Every operation goes through graphql-ws, or through graphql-sse.
import * as sse from "graphql-sse";
import * as ws from "graphql-ws";
import WebSocket from "ws";
import { headers, journey, url } from "./journey.js";

const client =
  process.argv[2] === "graphql-ws"
    ? ws.createClient({ url, connectionParams: headers, webSocketImpl: WebSocket })
    : sse.createClient({ url, headers });

function subscribe(query, variables, next) {
  client.subscribe({ query, variables }, { next, error: (errors) => next({ errors }), complete() {} });
}

await journey({
  query: (text, variables) => new Promise((resolve) => subscribe(text, variables, resolve)),
  subscribe,
});
