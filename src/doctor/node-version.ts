import { execFile } from 'node:child_process';
import { join, parse, resolve } from 'node:path';
import { promisify } from 'node:util';
import semver from 'semver';
import { findProgram } from '../hosts/launcher.ts';
import { projectFolderOf } from '../toolchain/config/package.ts';
import { readJson } from '../wire/remote/files.ts';
import { error, type Finding, warning } from './finding.ts';
import { type Launch, scriptOf } from './launch.ts';

/** What the official SDK needs. */
const SDK_RANGE = '>=18';
const VERSION_WAIT_MS = 10_000;

/** Compares the Node that runs a server with the one that its package asks for. */
export async function checkNode(launch: Launch, hasFailed: boolean): Promise<Finding[]> {
  const { command, env, cwd } = launch;
  const { name } = parse(command);
  if (!/^(node|npx|npm|tsx|ts-node)$/i.test(name)) return [];
  const node = findProgram(name === 'node' ? command : 'node', env.PATH ?? '', cwd);
  const version = node && (await versionOf(node));
  const script = scriptOf(launch);
  const manifest = script && readJson(join(projectFolderOf(resolve(cwd, script)), 'package.json'));
  const stated = Object(Object(manifest).engines).node;
  const wanted = semver.validRange(stated ?? '-') && stated;
  const range = wanted || SDK_RANGE;
  if (!version || !semver.ltr(version, range)) return [];
  const problem = `It runs on Node ${version} (${node}), which is too old: ${wanted ? 'its package.json' : 'the MCP SDK'} asks for ${range}.`;
  return [
    (hasFailed ? error : warning)('old-node', problem, 'Give the full path of a newer node as the command.'),
  ];
}

async function versionOf(node: string): Promise<string | null> {
  if (node === process.execPath) return process.versions.node;
  const asked = promisify(execFile)(node, ['--version'], { timeout: VERSION_WAIT_MS, windowsHide: true });
  return asked.then(
    ({ stdout }) => semver.clean(stdout),
    () => null,
  );
}
