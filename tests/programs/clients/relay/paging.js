// Runs what the compiler made: two pages of one connection, a refetch by id and a mutation.
import relay from "relay-runtime";
import { headers, url } from "../journey.js";
import page from "./__generated__/documentsQuery.graphql.js";
import resolve from "./__generated__/documentsResolveMutation.graphql.js";
import runs from "./__generated__/RunsPageQuery.graphql.js";

const network = relay.Network.create(async ({ text }, variables) => {
  const reply = await fetch(url, {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify({ query: text, variables }),
  });
  return reply.json();
});
const records = new relay.RecordSource();
const environment = new relay.Environment({ network, store: new relay.Store(records) });
const ask = (query, variables) => relay.fetchQuery(environment, query, variables).toPromise();
const follow = (record, field) => records.get(record[field].__ref);
const queue = () => records.get(relay.ConnectionHandler.getConnectionID("client:root", "queue_alerts"));
const alerts = () => queue().edges.__refs.map((id) => follow(records.get(id), "node"));

await ask(page, { first: 1 });
await ask(page, { first: 1, after: follow(queue(), "pageInfo").endCursor });
const { node } = await ask(runs, { id: follow(alerts()[0], "entity").id });
await new Promise((onCompleted, onError) =>
  relay.commitMutation(environment, {
    mutation: resolve,
    variables: { id: alerts()[0].id },
    onCompleted,
    onError,
  }),
);
const listed = alerts().map((alert) => [alert.summary, alert.status]);
console.log(JSON.stringify({ listed, refetched: node.__id }));
