import type { FileHandle } from 'node:fs/promises';
import type { ContentBlock, TextResourceContents } from '@modelcontextprotocol/server';
import { body } from '../../author/index.ts';
import { ToolError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import { explainingFileErrors } from '../project/file-errors.ts';
import { keyHider } from '../project/private-keys.ts';
import type { Place, Project } from '../project/project.ts';
import { binaryType, textType, typeByContent } from './mime.ts';
import { bytesAt, withFile } from './open.ts';
import { BARE_CR_NOTE, decode, formatOf, hasBareCr, SAMPLE_BYTES } from './text.ts';
import { type Range, readPage } from './text-page.ts';
import { fileUri } from './uri.ts';

/** As base64 or as escaped JSON, this still fits in one reply. */
const MAX_WHOLE_BYTES = 5 * MiB;
/** About what the largest models can take in at once. */
const MAX_EMBEDDED_BYTES = 500_000;

export async function readFile(
  project: Project,
  { path, encoding, ...range }: Range & { path: string; encoding?: string | undefined },
  signal: AbortSignal,
): Promise<ContentBlock[]> {
  const place = await project.check(path, 'read');
  return withFile(place, async (file, size): Promise<ContentBlock[]> => {
    const sample = await bytesAt(file, 0, SAMPLE_BYTES);
    const format = typeByContent(sample) ? undefined : formatOf(sample, encoding);
    if (format) {
      const { text, note } = await readPage({ file, size, path: place.path, format, signal }, range);
      const parts = [text, hasBareCr(text) && text.slice(0, -1).includes('\r') && BARE_CR_NOTE, note];
      return [{ type: 'text', text: parts.filter(Boolean).join('\n') || '[The file is empty.]' }];
    }
    const { data, mimeType } = await readBinary(place, file, size);
    if (typeByContent(data)?.startsWith('image/'))
      return [{ type: 'image', data: data.toString('base64'), mimeType }];
    const hint = 'If it is UTF-16 text without a byte order mark, pass the "encoding" utf-16le.';
    return [
      {
        type: 'text',
        text: `${place.path} is a binary file (${mimeType}, ${size} bytes), attached as base64. ${hint}`,
      },
      { type: 'resource', resource: { uri: fileUri(place.path), mimeType, blob: data.toString('base64') } },
    ];
  });
}

export function readResource(project: Project, path: string): Promise<ReturnType<typeof body> | undefined> {
  return explainingFileErrors(async () => {
    const place = await project.check(path, 'read');
    if (!place.stats) return undefined;
    const { data, mimeType } = await readWhole(place, MAX_WHOLE_BYTES);
    return body(data, mimeType);
  });
}

/** A text file, for a prompt. */
export function embedFile(
  project: Project,
  given: string,
): Promise<{ path: string; resource: TextResourceContents }> {
  return explainingFileErrors(async () => {
    const place = await project.check(given, 'read');
    const { path } = place;
    const { data, mimeType } = await readWhole(place, MAX_EMBEDDED_BYTES);
    if (typeof data !== 'string')
      throw new ToolError(`${path} is a binary file.`, { hint: 'Choose a source file.' });
    return { path, resource: { uri: fileUri(path), mimeType, text: data } };
  });
}

function readWhole(place: Place, maxBytes: number): Promise<{ data: string | Buffer; mimeType: string }> {
  return withFile(place, async (file, size) => {
    assertSize(place, size, maxBytes, 'Read text in pages with read_file.');
    const sample = await bytesAt(file, 0, SAMPLE_BYTES);
    const format = typeByContent(sample) ? undefined : formatOf(sample, undefined);
    if (!format) return readBinary(place, file, size);
    const text = await decode(await bytesAt(file, 0, size), format, place.path);
    return { data: keyHider(text)(text), mimeType: textType(place.path) };
  });
}

async function readBinary(
  place: Place,
  file: FileHandle,
  size: number,
): Promise<{ data: Buffer; mimeType: string }> {
  assertSize(place, size, MAX_WHOLE_BYTES, 'It is not text. Inspect or shrink it with run_command.');
  const data = await bytesAt(file, 0, size);
  // Nothing is redacted once it is base64.
  if (data.includes('PRIVATE KEY-----') || data.includes('PRIVATE KEY-----', 'utf16le')) {
    throw new ToolError(`${place.path} is protected: it holds a private key.`, {
      hint: 'Ask the user for what you need.',
      code: 'protected',
    });
  }
  return { data, mimeType: typeByContent(data) ?? binaryType(place.path) };
}

function assertSize({ path }: Place, size: number, maxBytes: number, hint: string): void {
  if (size <= maxBytes) return;
  throw new ToolError(`${path} has ${size} bytes, and at most ${maxBytes} can be sent whole.`, {
    hint,
    code: 'too_large',
  });
}
