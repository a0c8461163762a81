// What must work in a project that has installed the package, wherever it came from.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newNode } from '../../conformance/tools.mjs';
import { fromRoot } from '../lib/project.mjs';
import { asHost, run } from './commands.mjs';

/** A little over today's figures, so that a dependency that brings much is noticed. */
const MOST = { megabytes: 100, packages: 35 };
const STRICT = {
  target: 'es2023',
  types: ['node'],
  strict: true,
  skipLibCheck: false,
  resolveJsonModule: true,
};
const RESOLUTIONS = {
  nodenext: { module: 'nodenext', declaration: true, rootDir: 'src', outDir: 'built' },
  bundler: { module: 'preserve', moduleResolution: 'bundler', noEmit: true },
};

export function checkSize(project) {
  const modules = join(project, 'node_modules');
  // npm links esbuild's binary into a second place.
  const files = readdirSync(modules, { recursive: true }).map((path) => statSync(join(modules, path)));
  const sizes = new Map(files.filter((each) => each.isFile()).map(({ ino, size }) => [ino, size]));
  const megabytes = Math.round([...sizes.values()].reduce((sum, size) => sum + size) / 1e6);
  const packages = Object.keys(JSON.parse(readFileSync(join(modules, '.package-lock.json'))).packages).length;
  console.log(`ok          the install is ${megabytes} MB in ${packages} packages`);
  assert.ok(megabytes <= MOST.megabytes && packages <= MOST.packages, 'It has grown: see docs/install.md.');
}

export async function checkUse(project) {
  await compile(project);
  const cli = join(project, 'node_modules/mcpwright/dist/cli.js');
  for (const node of [process.execPath, newNode()]) {
    await run(project, node, 'built/program.js');
    const settings = { MCPWRIGHT_HOME: `${project} home` };
    await asHost({ command: node, args: [cli, 'serve', 'src/server.ts'], cwd: project, settings }, tryTools);
    console.log(`ok          it serves on Node ${(await run(project, node, '--version')).trim()}`);
  }
  assert.match(await run(project, 'npx', '--no', 'mcpwright', 'list'), /create_todo/);
}

async function compile(project) {
  cpSync(fromRoot('scripts/install/user'), join(project, 'src'), { recursive: true });
  cpSync(fromRoot('test/fixtures/types/inference.ts'), join(project, 'src/inference.ts'));
  // Node's types are all that the user is taken to have.
  mkdirSync(join(project, 'src/node_modules/@types'), { recursive: true });
  symlinkSync(
    fromRoot('node_modules/@types/node'),
    join(project, 'src/node_modules/@types/node'),
    'junction',
  );
  for (const [name, options] of Object.entries(RESOLUTIONS)) {
    const compilerOptions = { ...STRICT, ...options, typeRoots: ['src/node_modules/@types'] };
    writeFileSync(join(project, `${name}.json`), JSON.stringify({ compilerOptions, include: ['src'] }));
    await run(project, 'node', fromRoot('node_modules/typescript/bin/tsc'), '-p', `${name}.json`);
  }
}

async function tryTools(call) {
  assert.equal(await call('stock_check_stock', { product: 'tea' }), '{"units":3}');
  assert.match(await call('files_search_files', { pattern: 'One shelf', path: 'src' }), /server\.ts/);
  assert.match(await call('todo_create_todo', { title: '开会', due: 'March 5 2031' }), /2031-03-05/);
  const flight = { time: '2031-03-05T08:00', source_timezone: 'Asia/Shanghai', target_timezone: 'UTC' };
  assert.match(await call('time_convert_time', flight), /2031-03-05T00:00/);
}
