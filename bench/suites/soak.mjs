// A million calls over HTTP, in both eras, with clients coming and going. Memory should stay flat.
import { fromRoot } from '../../scripts/lib/project.mjs';
import { connect, LEGACY, MODERN } from '../lib/client.mjs';
import { cpuPerCall, printTable, startMeasured } from '../lib/measure.mjs';
import { TOOLS } from '../servers/work.mjs';

const KEY = 'bench-key-0123456789';
const STAGES = 10;
const CLIENTS_A_STAGE = 100;
const CALLS_A_CLIENT = 1000;

const server = await startMeasured('http', [fromRoot('bench/servers/mcpwright.mjs'), 'http'], {
  env: { MCPWRIGHT_API_KEY: KEY },
});
const rows = [['calls', 'clients so far', 'MB']];
let calls = 0;
for (let stage = 1; stage <= STAGES; stage++) {
  for (let client = 0; client < CLIENTS_A_STAGE; client++) {
    const request = await connect(server, client % 2 ? LEGACY : MODERN, { authorization: `Bearer ${KEY}` });
    await cpuPerCall(server, CALLS_A_CLIENT, async (number) => {
      const { name, run } = TOOLS[number % TOOLS.length];
      const given = { a: number, b: client };
      const { content } = await request('tools/call', { name, arguments: given });
      if (content[0].text !== run(given)) throw new Error(`A wrong result: ${content[0].text}`);
      calls++;
    });
    // It leaves without ending its session, as most hosts do.
    request.hangUp();
  }
  rows.push([calls, stage * CLIENTS_A_STAGE, ((await server.usage()).rss / 1e6).toFixed(0)]);
}
await server.stop();
printTable(rows);
