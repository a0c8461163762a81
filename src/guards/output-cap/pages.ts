import type { ContentBlock } from '@modelcontextprotocol/server';
import { MAX_REPLY_BYTES, MiB } from '../../core/limits.ts';
import { tokensIn } from '../../core/tokens.ts';
import { shrink } from './shrink.ts';
import { headOf } from './tokens.ts';

/** Binary data costs few tokens, but the reply has to fit on the wire, with room for its text. */
const MAX_BINARY_BYTES = MAX_REPLY_BYTES - 0.75 * MiB;
const BLOCK_TOKENS = 4;
const BLOCK_BYTES = 256;

/** What a model reads of a block. The page of an app (`ui://`) is shown to the user instead. */
export function textIn(block: ContentBlock): string | undefined {
  if (block.type === 'text') return block.text;
  if (block.type !== 'resource' || block.resource.uri.startsWith('ui://')) return undefined;
  return 'text' in block.resource ? block.resource.text : undefined;
}

function withText(block: ContentBlock, text: string): ContentBlock {
  return (
    block.type === 'resource' ? { ...block, resource: { ...block.resource, text } } : { ...block, text }
  ) as ContentBlock;
}

function binaryBytes(block: ContentBlock): number {
  if (block.type === 'image' || block.type === 'audio') return BLOCK_BYTES + block.data.length;
  if (block.type === 'resource' && 'blob' in block.resource) return BLOCK_BYTES + block.resource.blob.length;
  return textIn(block) === undefined ? Buffer.byteLength(JSON.stringify(block)) : 0;
}

function tokensInBlock(block: ContentBlock, limit: number): number {
  return BLOCK_TOKENS + tokensIn(block.type === 'resource_link' ? block : (textIn(block) ?? ''), limit);
}

export function fitsOnePage(blocks: readonly ContentBlock[], tokens: number): boolean {
  let used = 0;
  let bytes = 0;
  for (const block of blocks) {
    // No character is more than a token, so a last text that is short enough need not be counted.
    const most = block === blocks.at(-1) && BLOCK_TOKENS + (textIn(block)?.length ?? tokens);
    used += most && most <= tokens - used ? most : tokensInBlock(block, tokens - used);
    bytes += binaryBytes(block);
    if (used > tokens || bytes > MAX_BINARY_BYTES) return false;
  }
  return true;
}

function leftOut(block: ContentBlock): ContentBlock {
  const size = ((binaryBytes(block) * 0.75) / MiB).toFixed(1);
  const text = `[Left out: ${block.type} data of about ${size} MiB, which is more than one reply can carry. Ask for a smaller one, or for a part.]`;
  return { type: 'text', text };
}

/** Blocks in their order, a page at a time. A text that runs over goes on at the start of the next page. */
export function* paginate(blocks: readonly ContentBlock[], tokens: number): Generator<ContentBlock[], void> {
  let page: ContentBlock[] = [];
  let used = 0;
  let bytes = 0;
  for (const given of blocks) {
    let block = binaryBytes(given) > MAX_BINARY_BYTES ? leftOut(given) : given;
    // A link cannot go on over the page, so its description loses its end.
    if (block.type === 'resource_link' && block.description)
      block = { ...block, description: shrink(block.description, tokens / 2) as string };
    while (used + tokensInBlock(block, tokens) > tokens || bytes + binaryBytes(block) > MAX_BINARY_BYTES) {
      const text = textIn(block) ?? '';
      const head = headOf(text, tokens - used - BLOCK_TOKENS);
      if (head === '' && page.length === 0) break;
      if (head !== '') {
        page.push(withText(block, head));
        block = withText(block, text.slice(head.length));
      }
      yield page;
      [page, used, bytes] = [[], 0, 0];
    }
    page.push(block);
    used += tokensInBlock(block, tokens);
    bytes += binaryBytes(block);
  }
  yield page;
}
