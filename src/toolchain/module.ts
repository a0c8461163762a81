import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Jiti, JitiOptions } from 'jiti';
import manifest from '../../package.json' with { type: 'json' };
import { ExplainedError, messageOf, UsageError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { dataFolder } from '../core/paths.ts';
import type { Service } from '../core/service.ts';
import { placeIn, readText } from './config/text.ts';
import { BUNDLE_MARK, isFile, shortPath } from './paths.ts';

const ours = createRequire(import.meta.url);
const imported = new Set<string>();

/** The service that a user's module exports by default. Each call runs the file anew, for a service of its own. */
export async function loadModule(file: string, load = importModule): Promise<Service> {
  // Loaded here, it would take our arguments for its own and end the process.
  if (isFile(join(dirname(file), BUNDLE_MARK))) {
    throw new UsageError(`${shortPath(file)} is a packed program, not a module.`, {
      hint: `Name its source, such as src/server.ts, or start it with: -- node ${shortPath(file)}`,
    });
  }
  let exports: Record<string, unknown>;
  let exported: unknown;
  try {
    exports = await load(file);
    exported = await exports.default;
  } catch (error) {
    throw explainFailure(file, error);
  }
  if (isService(exported)) return exported;
  if (isService(exports)) return exports; // CommonJS
  const named = Object.keys(exports).find((name) => isService(exports[name]));
  throw new UsageError(`${shortPath(file)} has no default export that is a server.`, {
    hint: named
      ? `Add: export default ${named};`
      : `End it with: export default server({ name, tools });\nIf it is a program that speaks MCP itself, start it with: -- node ${shortPath(file)}`,
  });
}

function isService(value: unknown): value is Service {
  return isObject(value) && typeof value.handle === 'function' && typeof value.locate === 'function';
}

async function importModule(file: string): Promise<Record<string, unknown>> {
  // Node alone is faster, but runs a file only once.
  if (file.endsWith('.mjs') && !imported.has(file)) {
    imported.add(file);
    try {
      return await import(pathToFileURL(file).href);
    } catch (error) {
      // The compiler supplies missing packages, and says where a syntax error is.
      if (!(error instanceof SyntaxError) && Reflect.get(Object(error), 'code') !== 'ERR_MODULE_NOT_FOUND')
        throw error;
    }
  }
  const options = { filename: file, async: true, forceTranspile: true };
  return (await (await compilerFor(file)).evalModule(readText(file), options)) as Record<string, unknown>;
}

export async function compilerFor(file: string, options?: JitiOptions): Promise<Jiti> {
  const { createJiti } = await import('jiti');
  // The default cache is in the temporary folder, where another user could plant code.
  const fsCache = join(dataFolder(), 'cache', 'modules');
  return createJiti(file, { alias: aliasesFor(file), fsCache, ...options });
}

/** Our own copies of the packages that a lone file imports, unless its project has them. */
function aliasesFor(file: string): Record<string, string> {
  const lacks = (name: string): boolean => {
    try {
      return !createRequire(file).resolve(`${name}/package.json`);
    } catch {
      return true;
    }
  };
  const subpaths = Object.keys(manifest.exports)
    .filter((subpath) => !subpath.endsWith('.json'))
    .map((subpath) => manifest.name + subpath.slice(1));
  return {
    ...(lacks(manifest.name) && Object.fromEntries(subpaths.map((name) => [name, ours.resolve(name)]))),
    ...(lacks('zod') && { zod: dirname(ours.resolve('zod/package.json')) }),
  };
}

function explainFailure(file: string, cause: unknown): UsageError {
  const message = messageOf(cause);
  const [, problem, source, line, column] =
    /^(?:\w*Error: )?(.*?)\s*\n (.+):(\d+):(\d+)$/s.exec(message) ?? [];
  if (source) {
    const place = `${shortPath(source)}:${line}:${Number(column) + 1}`;
    return new UsageError(`${place}: This does not compile: ${problem}`, { cause });
  }
  const [, missing, importer = file] =
    /^Cannot find (?:module|package) '(.+?)'(?:\nRequire stack:\n- (.+)| imported from)?/.exec(message) ?? [];
  if (missing)
    return explainMissing(missing.replace(ours.resolve(manifest.name), manifest.name), importer, cause);
  const place = placeOfThrow(cause) ?? shortPath(file);
  return cause instanceof ExplainedError
    ? new UsageError(`${place}: ${cause.message}`, { hint: cause.hint, cause })
    : new UsageError(`${place}: The module failed while loading: ${message}`, { cause });
}

function explainMissing(specifier: string, importer: string, cause: unknown): UsageError {
  const text = readFileSync(importer, 'utf8');
  const offset = Math.max(0, text.indexOf(`'${specifier}'`), text.indexOf(`"${specifier}"`));
  const name = /^(?:@[\w.-]+\/)?\w[\w.-]*(?=$|\/)/.exec(specifier)?.[0];
  const hint =
    name && name !== manifest.name
      ? `Run "npm install ${name}" in ${dirname(importer)}.`
      : 'Check the path and its letter case.';
  return new UsageError(`${placeIn(importer, text, offset)}: Cannot find "${specifier}".`, { hint, cause });
}

/** The innermost line of the stack that is in the user's own code. */
function placeOfThrow(error: unknown): string | undefined {
  const ourFolder = dirname(ours.resolve(manifest.name));
  const frames = String(Reflect.get(Object(error), 'stack')).matchAll(
    /^ +at (?:.*? \(|async )?(.+?):(\d+):\d+\)?$/gm,
  );
  for (const [, source = '', line] of frames) {
    const path = source.startsWith('file:') ? fileURLToPath(source) : source;
    if (!/^node:|node_modules/.test(path) && dirname(path) !== ourFolder) return `${shortPath(path)}:${line}`;
  }
  return undefined;
}
