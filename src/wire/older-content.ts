import type { ContentBlock } from '@modelcontextprotocol/server';

export const HAS_ALL_BLOCKS = '2025-06-18';

/** Recasts a block that an early revision lacks, since its clients would reject the whole result. */
export function contentFor(revision: string, block: ContentBlock): ContentBlock {
  if (block.type === 'resource_link' && revision < HAS_ALL_BLOCKS) {
    return {
      type: 'text',
      text: [`Resource ${block.name}: ${block.uri}`, block.description ?? []].flat().join('\n'),
    };
  }
  if (block.type === 'audio' && revision < '2025-03-26') {
    return {
      type: 'resource',
      resource: { uri: 'audio:result', mimeType: block.mimeType, blob: block.data },
    };
  }
  return block;
}
