// Runs the official suite, on the Node 24 that it needs, and scores it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { fromRoot } from '../scripts/lib/project.mjs';
import { newNode, suiteFolder } from './tools.mjs';

export const REVISIONS = ['2025-11-25', '2026-07-28'];
export const FIXTURE = fromRoot('test/fixtures/conformance.ts');

const SUITE = suiteFolder();

/** Runs a script on Node 24. */
export async function runOnNewNode(args, env) {
  const child = spawn(newNode(), args, {
    env: { ...process.env, NO_COLOR: '1', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const output = { stdout: '', all: '' };
  child.stdout.on('data', (chunk) => {
    output.stdout += chunk;
    output.all += chunk;
  });
  child.stderr.on('data', (chunk) => {
    output.all += chunk;
  });
  const [code] = await once(child, 'close');
  return { code, ...output };
}

/**
 * Runs what `revision` requires of one side, `server` or `client`, and prints the score under `label`.
 * Any required scenario that does not pass sets a failing exit code. So does one that the suite runs without
 * scoring, if its name starts with `alsoCounted`.
 */
export async function runSuite(label, side, revision, args, alsoCounted) {
  const requirements = parse(readFileSync(`${SUITE}/requirements/${revision}.yaml`, 'utf8'));
  const required = requirements[side];
  const extra = (requirements.not_scored ?? [])
    .filter(({ scenario, leg }) => alsoCounted && leg === side && scenario.startsWith(alsoCounted))
    .map(({ scenario }) => scenario);
  const { code, all } = await runOnNewNode([
    `${SUITE}/dist/index.js`,
    side,
    ...args,
    '--requirements',
    revision,
  ]);
  const passed = new Set([...all.matchAll(/^✓ (\S+): /gm)].map(([, name]) => name));
  const failed = required.filter((name) => !passed.has(name));
  console.log(`${label}, ${revision}: ${required.length - failed.length}/${required.length}`);
  const failedExtra = extra.filter((name) => !passed.has(name));
  if (extra.length > 0)
    console.log(
      `${label}, ${revision}, ${alsoCounted}*: ${extra.length - failedExtra.length}/${extra.length}`,
    );
  failed.push(...failedExtra);
  if (code === 0 && failed.length === 0) return;
  console.log(`${all}\nFailed: ${failed.join(', ')}`);
  process.exitCode = 1;
}
