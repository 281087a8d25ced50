// Version 5's command has no workers, so this is the same server on Node's cluster.
import cluster from "node:cluster";
import { createServer } from "node:http";
import { postgraphile } from "postgraphile";
import { makePgService } from "postgraphile/adaptors/pg";
import { grafserv } from "postgraphile/grafserv/node";
import { PostGraphileAmberPreset } from "postgraphile/presets/amber";
import { makeV4Preset } from "postgraphile/presets/v4";

const [connectionString, port, workers] = process.argv.slice(2);

if (cluster.isPrimary) {
  for (let n = 0; n < Number(workers); n++) cluster.fork();
} else {
  const preset = {
    extends: [
      PostGraphileAmberPreset,
      makeV4Preset({ subscriptions: true, simpleSubscriptions: true, ignoreIndexes: true }),
    ],
    pgServices: [makePgService({ connectionString, schemas: ["public"], pubsub: true })],
    grafserv: { websockets: true },
  };
  const instance = postgraphile(preset);
  await instance.getSchema();
  const server = createServer();
  await instance.createServ(grafserv).addTo(server);
  server.listen(Number(port), "127.0.0.1");
}
