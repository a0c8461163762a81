import type { ContentBlock, ReadResourceResult } from '@modelcontextprotocol/server';
import { writeStdout } from './exit.ts';
import { note, printText } from './output.ts';

export type Part = ContentBlock | ReadResourceResult['contents'][number];

/** Prints a result's content. Bytes come out raw only when they are all there is, and never on a terminal. */
export function printContent(parts: Part[]): void {
  const bytes = parts.map(base64Of);
  const [only] = bytes;
  if (only !== undefined && parts.length === 1 && !process.stdout.isTTY) {
    writeStdout(Buffer.from(only, 'base64'));
    return;
  }
  for (const part of parts) printText(textOfPart(part));
  if (bytes.every((each) => each === undefined)) return;
  note(parts.length === 1 ? 'To save the bytes, add "> FILE".' : 'Add --json to get the bytes, in base64.');
}

export function textOfPart(part: Part): string {
  if ('resource' in part) return textOfPart(part.resource);
  if ('text' in part) return part.text;
  const base64 = base64Of(part);
  if (base64 === undefined) return 'name' in part ? `${part.name}: ${part.uri}` : JSON.stringify(part);
  return `[${part.mimeType ?? 'binary data'}, ${Buffer.byteLength(base64, 'base64')} bytes]`;
}

function base64Of(part: Part): string | undefined {
  if ('resource' in part) return base64Of(part.resource);
  if ('blob' in part) return part.blob;
  return 'data' in part ? part.data : undefined;
}
