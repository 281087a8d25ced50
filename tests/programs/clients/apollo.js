// Subscribes by multipart HTTP, or with the argument `socket` through graphql-ws.
import { createHash } from "node:crypto";
import { ApolloClient, ApolloLink, gql, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { createClient } from "graphql-ws";
import WebSocket from "ws";
import { headers, journey, notingFetch, url } from "./journey.js";

const http = new PersistedQueryLink({
  sha256: (text) => createHash("sha256").update(text).digest("hex"),
  useGETForHashedQueries: true,
}).concat(new HttpLink({ uri: url, headers, fetch: notingFetch }));
const socket = new GraphQLWsLink(
  createClient({ url, connectionParams: headers, webSocketImpl: WebSocket }),
);
const isForSocket = ({ operationType }) =>
  operationType === "subscription" && process.argv[2] === "socket";
const cache = new InMemoryCache();
const client = new ApolloClient({ link: ApolloLink.split(isForSocket, socket, http), cache });

await journey({
  query: (text, variables) =>
    client
      .query({ query: gql(text), variables, fetchPolicy: "network-only" })
      .catch(({ errors }) => ({ errors })),
  mutate: (text, variables) => client.mutate({ mutation: gql(text), variables }),
  subscribe: (text, variables, next) =>
    client.subscribe({ query: gql(text), variables }).subscribe(next),
  after: () => ({ cached: cache.extract()["Alert:alert_1"].status }),
});
