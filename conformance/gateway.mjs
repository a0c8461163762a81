// The server suite through the gateway, with the fixture as a third-party server behind it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, scratchFolder, startHttpServer } from '../scripts/lib/project.mjs';
import { FIXTURE, REVISIONS, runSuite } from './suite.mjs';

const OPEN = ['--http', '0', '--no-auth'];
const fixture = await startHttpServer([CLI, 'serve', FIXTURE, ...OPEN]);
const UPSTREAMS = {
  stdio: { command: process.execPath, args: [CLI, 'serve', FIXTURE] },
  HTTP: { url: fixture.url },
};

for (const [transport, entry] of Object.entries(UPSTREAMS)) {
  const config = join(scratchFolder(), 'gateway.json');
  writeFileSync(config, JSON.stringify({ mcpServers: { fixture: { ...entry, prefix: '' } } }));
  const { url, stop } = await startHttpServer([CLI, 'serve', config, ...OPEN]);
  for (const revision of REVISIONS)
    await runSuite(`gateway to ${transport}`, 'server', revision, ['--url', url]);
  await stop();
}
await fixture.stop();
