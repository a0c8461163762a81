// A new author's whole path, from this package as npm packs it: new, install, build, test, call, docs, pack,
// and then each packed form of the server, run after the project is gone. It needs the npm registry.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import spawn from 'cross-spawn';
import { fromRoot, scratchFolder } from './lib/project.mjs';

const scratch = scratchFolder();
const MCPB = fromRoot('node_modules/@anthropic-ai/mcpb/dist/cli/cli.js');
const SECRET = 'kept-out-of-every-package-7f3a';
const env = {
  ...process.env,
  MCPWRIGHT_HOME: join(scratch, 'home'),
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
};

function folder(name) {
  const path = join(scratch, name);
  mkdirSync(path);
  writeFileSync(join(path, 'package.json'), '{}');
  return path;
}

function run(cwd, command, ...args) {
  const start = performance.now();
  const { status, stdout, stderr, error } = spawn.sync(command, args, { cwd, env, encoding: 'utf8' });
  const shown = [command, ...args].join(' ').replaceAll(scratch, '…').replaceAll(fromRoot(), '');
  assert.equal(status, 0, `${shown} failed:\n${error ?? ''}${stdout}${stderr}`);
  console.log(`ok ${((performance.now() - start) / 1000).toFixed(1).padStart(5)} s  ${shown}`);
  return stdout;
}

function packInto(destination, source) {
  run(source, 'npm', 'pack', '--pack-destination', destination);
  return join(
    destination,
    readdirSync(destination).find((name) => name.endsWith('.tgz')),
  );
}

/** Calls a server as a host would. The audit log then shows that its SQLite driver loaded. */
async function tryServer(label, cwd, command, ...args) {
  const home = join(scratch, `home of ${label}`);
  const client = new Client({ name: 'check', version: '1.0.0' });
  const settings = { ...env, MCPWRIGHT_HOME: home, NOTES_MAX_RESULTS: '1' };
  await client.connect(new StdioClientTransport({ command, args, cwd, env: settings }));
  const result = await client.callTool({ name: 'search_notes', arguments: { query: 'minutes' } });
  await client.close();
  assert.deepEqual(
    result.structuredContent.notes.map(({ name }) => name),
    ['tea'],
  );
  const audit = spawn.sync(process.execPath, [fromRoot('dist/cli.js'), 'audit', '--json'], {
    env: settings,
    encoding: 'utf8',
  });
  assert.match(audit.stdout, /search_notes/);
  console.log(`ok          ${label} answers, and records the call`);
}

function checkContents(root) {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const paths = entries.map((each) => join(each.parentPath, each.name));
  for (const platform of ['darwin-arm64', 'darwin-x64', 'win32-x64', 'linux-x64']) {
    assert.ok(
      paths.some((path) => path.includes(platform) && path.endsWith('.node')),
      `No driver for ${platform}`,
    );
  }
  for (const path of paths) assert.ok(!readFileSync(path).includes(SECRET), `${path} holds the secret`);
}

const tools = folder('tools');
run(tools, 'npm', 'install', packInto(tools, fromRoot()));
const project = join(scratch, '我的 notes');
run(tools, 'npx', '--no', 'mcpwright', 'new', project, '--yes');
rmSync(tools, { recursive: true });

writeFileSync(join(project, '.env'), `NOTES_API_KEY=${SECRET}\n`);
run(project, 'npm', 'test');
const found = run(
  project,
  'npx',
  '--no',
  'mcpwright',
  'call',
  'search_notes',
  'query=rice',
  '--on',
  'src/server.ts',
);
assert.match(found, /Rinse the rice/);
run(project, 'npm', 'run', 'docs');
run(project, 'npm', 'run', 'docs', '--', '--check');

const published = folder('published');
// As with publishing, this runs the build.
const tarball = packInto(published, project);
await tryServer('npm start', project, 'npm', 'start', '--silent');
const release = join(scratch, 'release');
run(project, 'npm', 'run', 'release', '--', '--out', release);
rmSync(project, { recursive: true });

for (const [label, place, file] of [
  ["the project's own package", published, tarball],
  ['the packed tarball', folder('packed'), join(release, 'notes-0.1.0.tgz')],
]) {
  run(place, 'npm', 'install', file);
  checkContents(join(place, 'node_modules/notes'));
  await tryServer(label, place, 'npx', '--no', 'notes');
}

const extension = join(scratch, 'extension');
run(scratch, 'node', MCPB, 'unpack', join(release, 'notes-0.1.0.mcpb'), extension);
run(scratch, 'node', MCPB, 'validate', join(extension, 'manifest.json'));
checkContents(extension);
await tryServer('the .mcpb', scratch, 'node', join(extension, 'server/index.mjs'));
