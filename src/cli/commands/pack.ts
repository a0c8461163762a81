import { existsSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { zipSync } from 'fflate';
import { UsageError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import { asJsonFile, projectFolderOf, readPackageJson } from '../../toolchain/config/package.ts';
import { loadModule } from '../../toolchain/module.ts';
import { readTarget } from '../../toolchain/named-target.ts';
import { BUNDLE_MARK, isFile, shortPath } from '../../toolchain/paths.ts';
import { claimStdout } from '../../wire/stdout.ts';
import { harmless, print, printJson } from '../output.ts';
import { type Bundle, bundle, ENTRY_FILE } from '../pack/bundle.ts';
import { type Files, fileAt, type PackedFile, textFile, writeFiles } from '../pack/files.ts';
import { LICENCE_NAME } from '../pack/licences.ts';
import { identityOf, mcpbManifest, npmManifest, registryManifest, SERVER_FOLDER } from '../pack/manifests.ts';
import { refuseSecretsIn, refuseValues } from '../pack/secrets.ts';
import { npmTarball, withScratch } from '../pack/tarball.ts';
import { type Offer, tryBundle } from '../pack/trial.ts';
import { localValues, readVariables, type Variable } from '../pack/variables.ts';

interface Options {
  out?: string;
  bundleOnly?: boolean;
  external?: string[];
  json?: boolean;
}

interface Packing extends Bundle {
  project: string;
  variables: Variable[];
  values: Record<string, string>;
}

const DEFAULT_MODULE = 'src/server.ts';

const EXAMPLES = `
Examples:
  mcpwright pack                  ${DEFAULT_MODULE}, into release/
  mcpwright pack stock.ts --out /tmp/stock
  mcpwright pack --bundle-only    Only dist/${ENTRY_FILE} and what it needs`;

export function define(command: Command): void {
  command
    .argument('[target]', `A module whose default export is a server (default: ${DEFAULT_MODULE})`)
    .option('--out <folder>', 'Where to write (default: release, or dist with --bundle-only)')
    .option('--bundle-only', 'Write only the bundled server, as a folder')
    .option('--external <package...>', 'Carry these packages whole, as is done with native ones')
    .option('--json', 'Print the paths as JSON')
    .addHelpText('after', EXAMPLES)
    .action(run);
}

async function run(
  target: string | undefined,
  { out, bundleOnly, external = [], json }: Options,
): Promise<void> {
  claimStdout();
  const file = moduleOf(target);
  const project = projectFolderOf(file);
  const folder = out === undefined ? join(project, bundleOnly ? 'dist' : 'release') : resolve(out);
  if (bundleOnly) checkMayBeEmptied(folder);
  else checkHasNoOtherManifest(folder);
  const variables = await readVariables(project);
  const values = await localValues(project, variables);
  const packing = {
    ...(await bundle({ file, project, variables, external })),
    project,
    variables,
    values,
  };
  refuseValues(packing.files, values);

  // A build must not need the settings of whoever will run the server, so only a release is started.
  const files = bundleOnly ? packing.files : await release(file, packing);
  if (bundleOnly) rmSync(folder, { recursive: true, force: true });
  writeFiles(folder, bundleOnly ? new Map([[BUNDLE_MARK, textFile('')], ...files]) : files);

  const written = bundleOnly ? [ENTRY_FILE] : [...files.keys()];
  if (json) return printJson({ files: written.map((name) => join(folder, name)) });
  for (const name of written) {
    const size = (files.get(name)?.data.length ?? 0) / MiB;
    print(
      harmless(`Wrote ${shortPath(join(folder, name))}${size >= 0.1 ? ` (${size.toFixed(1)} MiB)` : ''}`),
    );
  }
}

function moduleOf(target: string | undefined): string {
  const hint =
    'Name a module whose default export is a server. It can use built-ins, remote() and gateway().';
  if (target === undefined && !isFile(DEFAULT_MODULE))
    throw new UsageError(`There is no ${DEFAULT_MODULE} here.`, { hint });
  const entry = readTarget(target ?? DEFAULT_MODULE);
  if (typeof entry !== 'string' && entry.source.kind === 'module') return realpathSync(entry.source.file);
  throw new UsageError(`${JSON.stringify(target)} is not a module, and only a module can be packed.`, {
    hint,
  });
}

function checkMayBeEmptied(folder: string): void {
  if (!existsSync(folder) || readdirSync(folder).length === 0 || isFile(join(folder, BUNDLE_MARK))) return;
  throw new UsageError(`${shortPath(folder)} holds files that are not a bundle's, and would be emptied.`, {
    hint: 'Remove it yourself, or name another folder with --out.',
  });
}

/** One that has no bundle beside it was written by hand. */
function checkHasNoOtherManifest(folder: string): void {
  const file = join(folder, 'server.json');
  if (!isFile(file) || readdirSync(folder).some((name) => name.endsWith('.mcpb'))) return;
  throw new UsageError(`${shortPath(file)} would be overwritten.`, {
    hint: 'Move it, or name another folder with --out.',
  });
}

/** The npm tarball, its server.json and the MCP Bundle. */
async function release(file: string, packing: Packing): Promise<Files> {
  const { project, variables, values, isForThisPlatform } = packing;
  const offer = await offerOf(file, packing);
  const identity = identityOf(readPackageJson(project), offer.info);
  const registry = textFile(asJsonFile(registryManifest(identity, variables)));
  const manifest = textFile(asJsonFile(mcpbManifest(identity, offer, variables, isForThisPlatform)));
  const about: Files = new Map([
    ...readmeAndLicence(project),
    ['package.json', textFile(asJsonFile(npmManifest(identity, isForThisPlatform)))],
  ]);
  refuseValues(new Map([...about, ['server.json', registry], ['manifest.json', manifest]]), values);

  const common: Files = new Map(about);
  for (const [path, each] of packing.files) common.set(`${SERVER_FOLDER}/${path}`, each);
  const [name, tarball] = await npmTarball(new Map([...common, ['server.json', registry]]));
  return new Map([
    [name, tarball],
    ['server.json', registry],
    [name.replace(/\.tgz$/, '.mcpb'), zip(new Map([['manifest.json', manifest], ...common]))],
  ]);
}

/** The module's own word on its name and on what is wrong with it; the bundle's on what hosts will see. */
async function offerOf(file: string, { files, values }: Packing): Promise<Offer> {
  Object.assign(process.env, { ...values, ...process.env });
  const service = await loadModule(file);
  await service.close();
  return { ...(await withScratch((scratch) => tryBundle(files, scratch, values))), info: service.info };
}

function readmeAndLicence(project: string): [string, PackedFile][] {
  const names = readdirSync(project).filter((name) => /^readme\.md$/i.test(name) || LICENCE_NAME.test(name));
  return names.map((name) => {
    const file = fileAt(join(project, name));
    refuseSecretsIn(join(project, name), new TextDecoder().decode(file.data));
    return [name, file];
  });
}

function zip(files: Files): PackedFile {
  const UNIX = 3;
  const entries = [...files].map(([path, { data, isExecutable }]) => [
    path,
    [data, { os: UNIX, attrs: (isExecutable ? 0o100755 : 0o100644) << 16 }],
  ]);
  return { data: zipSync(Object.fromEntries(entries)) };
}
