import { Client, fetchExchange } from "@urql/core";
import { persistedExchange } from "@urql/exchange-persisted";
import { headers, journey, notingFetch, url } from "./journey.js";

const client = new Client({
  url,
  fetch: notingFetch,
  fetchOptions: { headers },
  fetchSubscriptions: true,
  exchanges: [persistedExchange(), fetchExchange],
});
const plain = ({ data, error }) => ({ data, errors: error?.graphQLErrors });

await journey({
  query: (text, variables) => client.query(text, variables).then(plain),
  mutate: (text, variables) => client.mutation(text, variables).then(plain),
  subscribe: (text, variables, next) => client.subscription(text, variables).subscribe(next),
});
