import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf, UsageError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import { createHttpClient } from '../http/client.ts';
import type { Surroundings } from '../outside/settings.ts';
import type { Settings } from './settings.ts';

const MAX_DOCUMENT_BYTES = 64 * MiB;

export interface Source {
  bytes: Uint8Array;
  /** Unless it was downloaded. */
  file: string | undefined;
}

export async function fetchDocument(settings: Settings, host: Surroundings): Promise<Source> {
  const url = addressOf(settings);
  const file = resolve(host.folder, settings.openapi);
  try {
    if (url) return { bytes: await download(url, settings, host), file: undefined };
    if ((await stat(file)).size <= MAX_DOCUMENT_BYTES) return { bytes: await readFile(file), file };
    throw new Error(`It is larger than ${MAX_DOCUMENT_BYTES / MiB} MiB.`);
  } catch (cause) {
    throw unusable(settings, cause);
  }
}

/** `undefined` when the document is a file. */
export function addressOf({ openapi }: Settings): URL | undefined {
  return (/^https?:\/\//i.test(openapi) && URL.parse(openapi)) || undefined;
}

export function unusable(settings: Settings, cause: unknown): UsageError {
  const url = addressOf(settings);
  const source = url ? url.origin + url.pathname : settings.openapi;
  return new UsageError(`Cannot use the OpenAPI document ${source}: ${messageOf(cause)}`, { cause });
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
