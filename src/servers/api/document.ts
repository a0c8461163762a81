import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf, UsageError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { MiB } from '../../core/limits.ts';
import { createHttpClient } from '../http/client.ts';
import type { Surroundings } from '../outside/settings.ts';
import type { OpenApiDocument } from './openapi.ts';
import type { Settings } from './settings.ts';

const MAX_DOCUMENT_BYTES = 64 * MiB;
const FILE_REFERENCE = /\$ref["']?\s*:\s*["']?(?!https?:)[\p{Letter}\w./]/u;

export async function loadDocument(settings: Settings, host: Surroundings): Promise<OpenApiDocument> {
  const url = addressOf(settings);
  const file = resolve(host.folder, settings.openapi);
  try {
    const bytes = url ? await download(url, settings, host) : await readBounded(file);
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    const document = checkVersion(await parse(text));
    return !url && FILE_REFERENCE.test(text) ? await withOtherFiles(document, file) : document;
  } catch (cause) {
    const source = url ? url.origin + url.pathname : settings.openapi;
    throw new UsageError(`Cannot use the OpenAPI document ${source}: ${messageOf(cause)}`, { cause });
  }
}

/** `undefined` when the document is a file. */
export function addressOf({ openapi }: Settings): URL | undefined {
  return (/^https?:\/\//i.test(openapi) && URL.parse(openapi)) || undefined;
}

async function readBounded(file: string): Promise<Buffer> {
  if ((await stat(file)).size <= MAX_DOCUMENT_BYTES) return readFile(file);
  throw new Error(`It is larger than ${MAX_DOCUMENT_BYTES / MiB} MiB.`);
}

async function download(url: URL, settings: Settings, { env }: Surroundings): Promise<Buffer> {
  const http = createHttpClient({
    service: 'its server',
    origins: [url, ...settings.allowedHosts].map((address) => new URL(address).origin),
    timeout: settings.timeout,
    concurrency: 1,
    maxBytes: MAX_DOCUMENT_BYTES,
    env,
  });
  const isOnService = new URL(settings.baseUrl ?? url).origin === url.origin;
  const headers = isOnService ? settings.headers : {};
  const signal = new AbortController().signal;
  const { status, body } = await http.send({ method: 'GET', url, headers, signal }).finally(http.close);
  if (status !== 200) throw new Error(`Its server answered HTTP ${status}.`);
  return body;
}

async function parse(text: string): Promise<unknown> {
  if (/^\s*\{/.test(text)) return JSON.parse(text);
  const { load, CORE_SCHEMA, types } = (await import('js-yaml')) as typeof import('js-yaml') & YamlTypes;
  // The default schema would turn an example such as 2026-01-31 into a Date.
  return load(text, { schema: CORE_SCHEMA.extend({ implicit: [types.merge] }) });
}

type YamlTypes = { types: { merge: import('js-yaml').Type } };

function checkVersion(document: unknown): OpenApiDocument {
  const { openapi, swagger } = isObject(document) ? document : { openapi: undefined, swagger: undefined };
  if (/^3(\.|$)/.test(String(openapi))) return document as OpenApiDocument;
  if (swagger)
    throw new Error('It is Swagger 2.0. Convert it to OpenAPI 3, for example with swagger2openapi.');
  throw new Error('It has no "openapi" field with the version 3.0 or 3.1.');
}

/** Pulls in the files that it refers to. Nothing is fetched from the network. */
async function withOtherFiles(document: OpenApiDocument, file: string): Promise<OpenApiDocument> {
  const { bundle } = await import('@apidevtools/json-schema-ref-parser');
  return (await bundle(file, document, { resolve: { http: false } })) as OpenApiDocument;
}
