import { auditServer } from "graphql-http";
import { headers, url } from "./journey.js";

const fetchFn = (address, options = {}) =>
  fetch(address, { ...options, headers: { ...options.headers, ...headers } });
const results = await auditServer({ url, fetchFn });
console.log(JSON.stringify(results.map(({ name, status, reason }) => ({ name, status, reason }))));
