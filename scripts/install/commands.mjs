// Runs commands as a user who has Node, npm and git, but no compiler.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import spawn from 'cross-spawn';
import which from 'which';
import { fromRoot, scratchFolder } from '../lib/project.mjs';

export const scratch = scratchFolder();

function pathWithoutCompiler() {
  const find = (name) => which.sync(name);
  // There, each program has a folder to itself.
  if (process.platform === 'win32')
    return ['node', 'npm', 'git', 'cmd'].map(find).map(dirname).join(delimiter);
  const programs = join(scratch, 'bin');
  mkdirSync(programs);
  // Parts of git are shell scripts.
  for (const name of ['node', 'npm', 'npx', 'git', 'sh', 'sed', 'basename', 'uname'])
    symlinkSync(find(name), join(programs, name));
  return programs;
}

// `npm run` passes its own settings and the checkout's programs down, which a user would not have.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(path$|npm_(?!config_)|mcpwright_)/i.test(name),
);
const env = {
  ...Object.fromEntries(inherited),
  PATH: pathWithoutCompiler(),
  MCPWRIGHT_HOME: join(scratch, 'home'),
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
};

/** A new project outside the checkout. */
export function folder(name, manifest = {}) {
  const path = join(scratch, name);
  mkdirSync(path);
  writeFileSync(join(path, 'package.json'), JSON.stringify({ type: 'module', ...manifest }));
  return path;
}

export async function run(cwd, command, ...args) {
  const start = performance.now();
  const child = spawn(command, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  const shown = `${cwd}: ${command} ${args.join(' ')}`.replaceAll(scratch, '…').replaceAll(fromRoot(), './');
  assert.equal(code, 0, `${shown} failed:\n${stdout}${stderr}`);
  console.log(`ok ${((performance.now() - start) / 1000).toFixed(1).padStart(5)} s  ${shown}`);
  return stdout;
}

/** Gives the tarball's path. */
export async function pack(source, destination) {
  const said = await run(source, 'npm', 'pack', '--pack-destination', destination);
  return join(destination, said.trim().split(/\r?\n/).at(-1));
}

/** Starts a server as a host would, and gives `use` a way to call its tools. */
export async function asHost({ settings, ...launch }, use) {
  const client = new Client({ name: 'check', version: '1.0.0' });
  await client.connect(new StdioClientTransport({ ...launch, env: { ...env, ...settings } }));
  try {
    await use(async (name, given) => {
      const result = await client.callTool({ name, arguments: given });
      assert.ok(!result.isError, `${name} failed: ${JSON.stringify(result)}`);
      return JSON.stringify(result.structuredContent ?? result.content);
    });
  } finally {
    await client.close();
  }
}
