import { spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';
import { workspace } from '../../../src/servers/workspace/index.ts';
import { connect, textOf } from '../../../src/testing/index.ts';
import { CLI } from '../../support/cli.ts';
import { tempFolder } from '../../support/files.ts';
import { lacks } from '../../support/programs.ts';

export const isWindows = process.platform === 'win32';
export const has = (program, ...args) => spawnSync(program, args).status === 0;
export const lacksSandbox = () =>
  process.platform !== 'darwin' &&
  lacks('bubblewrap', has('bwrap', '--unshare-user', '--ro-bind', '/', '/', 'true'));

/** A client of a server, whose user says yes to every question if `approves` is set, and otherwise no. */
export async function talkTo(service, root, { approves = false, ...options } = {}) {
  const questions: string[] = [];
  const client = await connect(service, {
    onQuestion({ message }) {
      questions.push(message);
      return approves ? { action: 'accept', content: {} } : { action: 'decline' };
    },
    ...options,
  });
  onTestFinished(() => client.close());
  const call = (name, args = {}, extra?) => client.callTool({ name, arguments: args }, extra);
  const outcome = (isError) => async (name, args?) => {
    const result = await call(name, args);
    expect(result.isError === true, textOf(result)).toBe(isError);
    return textOf(result);
  };
  const bytes = (path) => readFileSync(join(root, path));
  const text = (path) => bytes(path).toString();
  return { root, client, questions, call, ok: outcome(false), refused: outcome(true), bytes, text };
}

export function openWorkspace(
  files = {},
  { settings = {}, host = (_root) => ({}), root = tempFolder(files), ...options } = {},
) {
  return talkTo(workspace({ root, ...settings }, host(root)), root, options);
}

/** The built command line as a host would start it. */
export async function startWorkspace(root) {
  const args = [CLI, 'serve', 'workspace', '--root', root];
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    env: process.env,
    stderr: 'ignore',
  });
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return { client, pid: transport.pid };
}

export function privateKey() {
  const pem = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
  });
  return { pem, lines: pem.trim().split('\n').slice(1, -1) };
}
