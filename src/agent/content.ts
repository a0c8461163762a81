import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import { MiB } from '../core/limits.ts';
import { tokensIn } from '../core/tokens.ts';

export type TextPart = { type: 'text'; text: string };
export type ImagePart = { type: 'image'; data: string; mediaType: string };

/** What a model can be given. */
export type Part = TextPart | ImagePart;

/** The formats and the size, in base64, that every provider takes. */
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
const MAX_IMAGE_LENGTH = 5 * MiB;
const TOKENS_PER_IMAGE = 1600;

export const textPart = (text: string): TextPart => ({ type: 'text', text });

/** Blank text is left out, since Anthropic refuses it. */
export function partsOf(blocks: readonly ContentBlock[]): Part[] {
  return blocks.flatMap(partsOfBlock).filter((part) => part.type !== 'text' || part.text.trim() !== '');
}

export function partsOfResult({ content, structuredContent, isError }: CallToolResult): Part[] {
  const parts = partsOf(content);
  if (structuredContent !== undefined && textOf(parts) === '')
    parts.unshift(textPart(JSON.stringify(structuredContent)));
  return parts.length > 0 ? parts : [textPart(isError ? 'The tool failed.' : 'Done, with no output.')];
}

function partsOfBlock(block: ContentBlock): Part[] {
  if (block.type === 'text') return [textPart(block.text)];
  if (block.type === 'resource_link')
    return [textPart([`Link: ${block.name} <${block.uri}>`, block.description].filter(Boolean).join(' '))];
  if (block.type !== 'resource') return [binaryPart(block.data, block.mimeType)];
  const { resource } = block;
  const opening = `<resource uri=${JSON.stringify(resource.uri)}>`;
  if ('text' in resource) return [textPart(`${opening}\n${resource.text}\n</resource>`)];
  return [textPart(opening), binaryPart(resource.blob, resource.mimeType), textPart('</resource>')];
}

function binaryPart(data: string, mimeType = 'binary data'): Part {
  const mediaType = mimeType.toLowerCase().replace('image/jpg', 'image/jpeg');
  const isImage = IMAGE_TYPES.includes(mediaType);
  if (isImage && data.length <= MAX_IMAGE_LENGTH) return { type: 'image', data, mediaType };
  const why = isImage ? 'too large to show' : 'which cannot be shown';
  return textPart(`[${mimeType}, ${Buffer.byteLength(data, 'base64')} bytes, ${why} to you]`);
}

export function textOf(parts: readonly { type: string; text?: string }[], separator = '\n'): string {
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join(separator);
}

export function estimateTokens(value: unknown): number {
  return Math.ceil(tokensIn(value, Number.POSITIVE_INFINITY));
}

export function tokensInParts(parts: readonly Part[]): number {
  return parts.reduce(
    (sum, part) => sum + (part.type === 'text' ? estimateTokens(part.text) : TOKENS_PER_IMAGE),
    0,
  );
}
