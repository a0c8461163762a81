// npm run check:install: installs this package as users do, from a tarball and from git, and uses it on this
// Node and on Node 24. It needs the npm registry.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { checkAuthoring } from './install/author.mjs';
import { folder, pack, run, scratch } from './install/commands.mjs';
import { checkSize, checkUse } from './install/use.mjs';
import { fromRoot, prepare } from './lib/project.mjs';

async function fromTarball(repository) {
  const project = folder('from tarball');
  symlinkSync(fromRoot('node_modules'), join(repository, 'node_modules'), 'junction');
  await run(project, 'npm', 'install', '--ignore-scripts', await pack(repository, project));
  checkSize(project);
  await checkUse(project);
  await checkAuthoring(project);
}

async function fromGit(repository) {
  const url = `git+${pathToFileURL(repository)}`;
  // npm 11 runs these scripts with a warning, unless a project denies them.
  const allowScripts = { [url]: false, '@photostructure/sqlite': false, esbuild: false };
  const project = folder('from git', { allowScripts });
  await run(project, 'npm', 'install', url);
  checkSize(project);
  await checkUse(project);
}

/** A repository of the files as they are now, committed or not. */
async function commitWorkingTree() {
  const repository = join(scratch, 'repository');
  const listed = execFileSync('git', ['ls-files', '-zco', '--exclude-standard'], { cwd: fromRoot() });
  for (const path of String(listed).split('\0'))
    if (path && existsSync(fromRoot(path))) cpSync(fromRoot(path), join(repository, path));
  await run(repository, 'git', 'init');
  await run(repository, 'git', 'add', '.');
  const settings = ['user.name=check', 'user.email=check@example.com', 'commit.gpgsign=false'];
  await run(repository, 'git', ...settings.flatMap((each) => ['-c', each]), 'commit', '-m', 'Check');
  return repository;
}

prepare('conformance');
const repository = await commitWorkingTree();
// Both run to their end, so that no command outlives the folder that it works in.
for (const { reason } of await Promise.allSettled([fromTarball(repository), fromGit(repository)])) {
  if (!reason) continue;
  console.error(reason);
  process.exitCode = 1;
}
