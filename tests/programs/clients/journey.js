// What every client does. Each script prints what it saw as JSON, and the test judges that.
import { EventEmitter, on } from "node:events";

export const url = `${process.env.TOCSIN_URL}/graphql`;
export const headers = { authorization: `Bearer ${process.env.TOCSIN_TOKEN}` };

const LIST = `query List($status: AlertStatus!) {
  alerts(filter: {statuses: [$status]}) { nodes { id status summary } eventCursor }
}`;
const RESOLVE = `mutation Resolve($id: ID!) { alertResolve(id: $id) { alert { id status } } }`;
const EVENTS = `subscription Events($after: String) {
  alertEvents(after: $after) { events { kind alert { id status } } }
}`;

const exchanges = [];

setTimeout(() => {
  throw new Error(`No end after a minute, and these exchanges: ${exchanges.join("; ")}`);
}, 60_000).unref();

/** Notes each exchange as its method, whether it held a document, and the reply's type. */
export async function notingFetch(address, options) {
  const reply = await fetch(address, options);
  const hasText = options.body ? "query" in JSON.parse(options.body) : /[?&]query=/.test(address);
  const type = reply.headers.get("content-type").split(";")[0];
  exchanges.push(`${options.method} ${hasText ? "text" : "hash"} ${reply.status} ${type}`);
  return reply;
}

/** `query` and `mutate` give `{data, errors}`. `subscribe` passes each result to a callback. */
export async function journey({ query, mutate = query, subscribe, after = () => ({}) }) {
  const { alerts } = (await query(LIST, { status: "OPEN" })).data;
  const emitter = new EventEmitter();
  const results = on(emitter, "result");
  subscribe(EVENTS, { after: alerts.eventCursor }, (result) => emitter.emit("result", result));
  await results.next();
  const { alertResolve } = (await mutate(RESOLVE, { id: alerts.nodes[0].id })).data;
  let events = [];
  while (!events.length) events = (await results.next()).value[0].data.alertEvents.events;
  const seen = {
    listed: alerts.nodes.map((alert) => alert.summary),
    resolved: alertResolve.alert.status,
    events: events.map((event) => event.kind),
    left: (await query(LIST, { status: "OPEN" })).data.alerts.nodes.length,
    refusal: (await query("query Wrong { nothing }")).errors[0].extensions.code,
  };
  // The subscription is still open, and would keep Node running.
  process.stdout.write(JSON.stringify({ ...seen, ...after(), exchanges }), () => process.exit());
}
