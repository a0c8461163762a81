import type {
  CallToolResult,
  ContentBlock,
  GetPromptResult,
  ReadResourceResult,
  Tool,
} from '@modelcontextprotocol/server';
import { failureOf } from '../core/outcomes.ts';
import type { JsonSchema } from '../core/schema.ts';
import { writeStdout } from './exit.ts';
import { harmless, note, noteError, paint, print, printText } from './output.ts';
import { parametersOf } from './signature.ts';

type Part = ContentBlock | ReadResourceResult['contents'][number];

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

export function textOfResult({ content, structuredContent, isError }: CallToolResult): string {
  const data = structuredContent ? JSON.stringify(structuredContent, null, 2) : '';
  return content.map(textOfPart).join('\n') || data || (isError ? 'The tool failed.' : '{}');
}

/** Says whether the arguments were the cause, in which case the tool's signature is shown too. */
export function noteFailure(result: CallToolResult, { name, inputSchema }: Tool): boolean {
  noteError(textOfResult(result));
  if (failureOf(result)?.code !== 'invalid_arguments') return false;
  note(harmless(`\n  ${name}(${parametersOf(inputSchema as JsonSchema).join(', ')})`));
  return true;
}

/** A prompt that is only the user's words comes out bare, ready to pipe into a model. */
export function printMessages({ messages }: GetPromptResult): void {
  const isConversation = messages.some(({ role }) => role !== 'user');
  for (const [index, { role, content }] of messages.entries()) {
    if (index > 0) print();
    if (isConversation) print(paint('bold', `${harmless(role)}:`));
    if (messages.length === 1) printContent([content]);
    else printText(textOfPart(content));
  }
}
