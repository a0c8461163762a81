// A million calls over HTTP, in both eras, with clients coming and going. Memory should stay flat.
import { fromRoot } from '../../scripts/lib/project.mjs';
import { connect, LEGACY, MODERN } from '../lib/client.mjs';
import { cpuPerCall, printTable, startMeasured } from '../lib/measure.mjs';
import { TOOLS } from '../servers/work.mjs';

const KEY = 'bench-key-0123456789';
const STAGES = 10;
const CLIENTS_A_STAGE = 100;
const CALLS_A_CLIENT = 1000;

const server = await startMeasured('http', ['--expose-gc', fromRoot('bench/servers/mcpwright.mjs'), 'http'], {
  env: { MCPWRIGHT_API_KEY: KEY },
});
const join = (revision) => connect(server, revision, { authorization: `Bearer ${KEY}` });

async function memory() {
  const { rss } = await server.usage();
  const { heapUsed } = await server.usage('live heap');
  return [(rss / 1e6).toFixed(0), (heapUsed / 1e6).toFixed(1)];
}

const rows = [['calls', 'clients so far', 'MB resident', 'MB of live heap']];
let calls = 0;
for (let stage = 1; stage <= STAGES; stage++) {
  for (let client = 0; client < CLIENTS_A_STAGE; client++) {
    const revision = client % 2 ? LEGACY : MODERN;
    const request = await join(revision);
    await cpuPerCall(server, CALLS_A_CLIENT, async (number) => {
      const { name, run } = TOOLS[number % TOOLS.length];
      const given = { a: number, b: client };
      const { content } = await request('tools/call', { name, arguments: given });
      if (content[0].text !== run(given)) throw new Error(`A wrong result: ${content[0].text}`);
      calls++;
    });
    if (revision === LEGACY) await request.endSession();
    request.hangUp();
  }
  rows.push([calls, stage * CLIENTS_A_STAGE, ...(await memory())]);
}
printTable(rows);

// Many hosts leave without ending their session. Each is kept, until there are 5,000.
const abandoned = [['sessions abandoned', 'MB resident', 'MB of live heap']];
for (let count = 1; count <= 15_000; count++) {
  (await join(LEGACY)).hangUp();
  if (count % 2500 === 0) abandoned.push([count, ...(await memory())]);
}
await server.stop();
console.log();
printTable(abandoned);
