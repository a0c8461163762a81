// A new author's whole path: new, test, call, docs, pack, and then each packed form of the server, run after
// the project is gone.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, fromRoot } from '../lib/project.mjs';
import { asHost, folder, pack, run, scratch } from './commands.mjs';

const MCPB = fromRoot('node_modules/@anthropic-ai/mcpb/dist/cli/cli.js');
const SECRET = 'kept-out-of-every-package-7f3a';

/** `tools` is a project that has installed the package. It is removed on the way. */
export async function checkAuthoring(tools) {
  const project = join(scratch, '我的 notes');
  await run(tools, 'npx', '--no', 'mcpwright', 'new', project, '--yes');
  rmSync(tools, { recursive: true });

  writeFileSync(join(project, '.env'), `NOTES_API_KEY=${SECRET}\n`);
  appendFileSync(
    join(project, 'src/server.ts'),
    "import { z } from 'mcpwright';\nz.config(z.locales.zhCN());\n",
  );
  await run(project, 'npm', 'test');
  const search = ['call', 'search_notes', 'query=rice', '--on', 'src/server.ts'];
  assert.match(await run(project, 'npx', '--no', 'mcpwright', ...search), /Rinse the rice/);
  await run(project, 'npm', 'run', 'docs');
  await run(project, 'npm', 'run', 'docs', '--', '--check');

  const published = folder('published');
  // As with publishing, this runs the build.
  const tarball = await pack(project, published);
  await tryServer('npm start', project, 'npm', 'start', '--silent');
  const release = join(scratch, 'release');
  await run(project, 'npm', 'run', 'release', '--', '--out', release);
  rmSync(project, { recursive: true });

  for (const [label, place, file] of [
    ["the project's own package", published, tarball],
    ['the packed tarball', folder('packed'), join(release, 'notes-0.1.0.tgz')],
  ]) {
    await run(place, 'npm', 'install', file);
    checkContents(join(place, 'node_modules/notes'));
    await tryServer(label, place, 'npx', '--no', 'notes');
  }

  const extension = join(scratch, 'extension');
  await run(scratch, 'node', MCPB, 'unpack', join(release, 'notes-0.1.0.mcpb'), extension);
  await run(scratch, 'node', MCPB, 'validate', join(extension, 'manifest.json'));
  checkContents(extension);
  await tryServer('the .mcpb', scratch, 'node', join(extension, 'server/index.mjs'));
}

/** The audit log shows that the server's SQLite driver loaded. */
async function tryServer(label, cwd, command, ...args) {
  const settings = { MCPWRIGHT_HOME: join(scratch, `home of ${label}`), NOTES_MAX_RESULTS: '1' };
  await asHost({ command, args, cwd, settings }, async (call) => {
    const { notes } = JSON.parse(await call('search_notes', { query: 'minutes' }));
    assert.deepEqual(
      notes.map(({ name }) => name),
      ['tea'],
    );
  });
  const env = { ...process.env, ...settings };
  assert.match(String(execFileSync(process.execPath, [CLI, 'audit', '--json'], { env })), /search_notes/);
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
  // It would tie the server to this platform, and means that the bundle reaches built-ins that nobody asked for.
  assert.ok(!paths.some((path) => path.includes('ripgrep')), 'It carries ripgrep');
  for (const path of paths) assert.ok(!readFileSync(path).includes(SECRET), `${path} holds the secret`);
}
