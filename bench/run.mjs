// npm run bench [-- SUITE…]: each suite runs in a process of its own, one after another.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { fromRoot, prepare } from '../scripts/lib/project.mjs';

const suites = readdirSync(fromRoot('bench/suites')).map((file) => file.replace(/\.mjs$/, ''));
const WITH_PEERS = ['calls', 'gateway', 'start', 'files'];
const asked = process.argv.slice(2);
const chosen = asked.length === 0 ? WITH_PEERS : asked.includes('all') ? suites : asked;
const unknown = chosen.find((name) => !suites.includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". Choose from: all, ${suites.join(', ')}.`);
  process.exit(2);
}

await prepare('bench');
console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of chosen) {
  console.log(`\n# ${name}`);
  const { status } = spawnSync(process.execPath, [fromRoot('bench/suites', `${name}.mjs`)], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}
if (asked.length === 0) console.log(`\nOther suites: npm run bench -- all, or any of ${suites.join(', ')}.`);
