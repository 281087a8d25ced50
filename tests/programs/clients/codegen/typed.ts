import { graphql } from "./generated/index.js";
import { AlertStatus, type TypedDocumentString } from "./generated/graphql.js";

declare const process: { env: Record<string, string> };

async function ask<R, V>(query: TypedDocumentString<R, V>, variables: V): Promise<R> {
  const reply = await fetch(`${process.env.TOCSIN_URL}/graphql`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${process.env.TOCSIN_TOKEN}`,
      "content-type": "application/json",
    },
    body: JSON.stringify({ query, variables }),
  });
  return (await reply.json()).data;
}

const LIST = graphql(`
  query List($filter: AlertFilter) {
    alerts(filter: $filter) { nodes { summary openedAt } }
  }
`);
const { alerts } = await ask(LIST, { filter: { statuses: [AlertStatus.Open] } });
// @ts-expect-error It was not selected.
alerts.nodes[0].severity;
console.log(JSON.stringify(alerts.nodes.map((alert) => [alert.summary, alert.openedAt.at(-1)])));
