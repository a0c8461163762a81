import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, extname, parse } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { didYouMean } from '../core/suggest.ts';
import { BUILTIN_NAMES, defaultPrefix } from './builtin-names.ts';
import { isFile, MODULE_EXTENSION, resolvePath } from './paths.ts';
import type { Entry, Source } from './plan.ts';

const RUNNERS: Record<string, string> = { '.py': 'python', '.sh': 'sh', '.jar': 'java -jar', '.exe': '' };
const LAUNCHER = /^(npx|bunx|uvx?|pipx|pnpm|dlx|npm|yarn|exec|run|node|bun|deno|tsx|python[\d.]*|cmd|c)$/i;

export function entryOf(name: string, source: Source): Entry {
  return { name, source, folder: process.cwd(), prefix: defaultPrefix(name, source) };
}

/** The entry that a word on the command line stands for, or the path of the config that it names. */
export function readTarget(target: string, headers: Record<string, string> = {}): Entry | string {
  if (BUILTIN_NAMES.includes(target)) return entryOf(target, { kind: 'builtin', name: target, settings: {} });
  if (/^https?:\/\//i.test(target)) {
    const url = URL.parse(target);
    if (!url) throw new UsageError(`${JSON.stringify(target)} is not a valid URL.`);
    return entryOf(nameOfHost(url), { kind: 'url', url: url.href, headers });
  }
  const file = resolvePath(process.cwd(), target);
  if (extname(file) === '.mcpb') {
    throw new UsageError(`${JSON.stringify(target)} is an MCP Bundle, not a module or a config.`, {
      hint: "Open it with Claude Desktop, or name the server's source, such as src/server.ts.",
    });
  }
  if (!isFile(file) || extname(file) in RUNNERS) throw notATarget(target, file);
  return MODULE_EXTENSION.test(file) ? entryOf(nameOfFile(file), { kind: 'module', file }) : file;
}

export function readCommandTarget([command, ...args]: string[]): Entry {
  if (!command) {
    throw new UsageError('No command follows "--".', { hint: 'For example: -- npx -y some-server' });
  }
  const subject = [command, ...args].find(
    (word) => !word.startsWith('-') && !LAUNCHER.test(parse(word).name),
  );
  const name = nameOfFile((subject ?? command).replace(/(?<=\w)@[^/]*$/, ''));
  return entryOf(name, { kind: 'command', command, args, env: {}, cwd: process.cwd() });
}

/** `stock` for both stock.ts and stock/src/index.ts. */
function nameOfFile(path: string): string {
  const { name, dir } = parse(path);
  return /^(index|main|src|dist|build)$/.test(name) && basename(dir) ? nameOfFile(dir) : name;
}

/** `context7` for mcp.context7.com. */
function nameOfHost({ hostname, port }: URL): string {
  const label = hostname
    .split('.')
    .find((each) => /^[a-z]/.test(each) && !/^(www|mcp|api|localhost)$/.test(each));
  return label ?? `server${port}`;
}

function notATarget(target: string, file: string): UsageError {
  const quoted = JSON.stringify(target);
  const runner = RUNNERS[extname(file)];
  if (runner !== undefined) {
    const hint = `Put the command that starts it last: -- ${`${runner} ${target}`.trim()}`;
    return new UsageError(`${quoted} is a program, not a module or a config.`, { hint });
  }
  if (existsSync(file)) {
    const hint = `Name a module or a config in it, or work on its files with --root ${target}`;
    return new UsageError(`${quoted} is a folder, not a target.`, { hint });
  }
  if (/^[\w.-]+(:\d+(\/|$)|\.[a-z]+\/(mcp|sse)$)/.test(target)) {
    const hint = `For a URL, start it with ${/:\d/.test(target) ? 'http' : 'https'}://`;
    return new UsageError(`There is no file ${quoted}.`, { hint });
  }
  const neighbours = existsSync(dirname(file)) && !isFile(dirname(file)) ? readdirSync(dirname(file)) : [];
  const candidates = neighbours.filter((name) => MODULE_EXTENSION.test(name) || /\.jsonc?$/.test(name));
  return new UsageError(`There is no built-in server or file named ${quoted}.`, {
    hint:
      didYouMean(basename(target), [...BUILTIN_NAMES, ...candidates]) ??
      `The built-ins are ${BUILTIN_NAMES.join(', ')}. To start a program, put it last, after "--".`,
  });
}
