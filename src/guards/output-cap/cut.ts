import type {
  CallToolResult,
  ContentBlock,
  GetPromptResult,
  ReadResourceResult,
} from '@modelcontextprotocol/server';
import { isObject } from '../../core/json.ts';
import type { ToolInfo } from '../../core/service.ts';
import { tokensIn } from '../../core/tokens.ts';
import { cutMeta, howToRead, NOTE_KEY } from './pager.ts';
import { fitsOnePage, paginate } from './pages.ts';
import type { Place } from './shelf.ts';
import { neededBy, shrink } from './shrink.ts';

export type Cuttable = CallToolResult | ReadResourceResult | GetPromptResult;

interface Cutting {
  tokens: number;
  tool: ToolInfo | undefined;
  /** Gives `undefined` when the pages cannot be kept. */
  keep(pages: Iterable<ContentBlock[]>): Promise<Place | undefined>;
}

const NOTE_TOKENS = 100;
/** `_meta` is not for the model, so it only has to leave room on the wire. */
const MAX_META_TOKENS = 64_000;

/** How the blocks of one kind of result are taken out, and how the first page is put back. */
export interface Shape<R extends Cuttable> {
  blocks(result: R): ContentBlock[];
  withPage(result: R, page: ContentBlock[]): R;
}

const TOOL: Shape<CallToolResult> = {
  blocks: ({ content }) => content,
  withPage: (result, content) => ({ ...result, content }),
};

const RESOURCE: Shape<ReadResourceResult> = {
  blocks: ({ contents }) => contents.map((resource) => ({ type: 'resource', resource })),
  withPage: (result, page) => ({
    ...result,
    contents: page.map((block, index) => {
      if (block.type === 'resource') return block.resource;
      const uri = (result.contents[index] ?? result.contents[index - 1])?.uri ?? '';
      return { uri, mimeType: 'text/plain', text: (block as { text: string }).text };
    }),
  }),
};

const PROMPT: Shape<GetPromptResult> = {
  blocks: ({ messages }) => messages.map(({ content }) => content),
  withPage: (result, page) => ({
    ...result,
    messages: page.map((content, index) => ({ role: result.messages[index]?.role ?? 'user', content })),
  }),
};

export const SHAPES: Partial<Record<string, Shape<Cuttable>>> = {
  'tools/call': TOOL,
  'resources/read': RESOURCE,
  'prompts/get': PROMPT,
};

/** A host shows the model either the text or the structured content, so each may fill the cap. */
export function fits(shape: Shape<Cuttable>, result: Cuttable, tokens: number): boolean {
  return (
    fitsOnePage(shape.blocks(result), tokens) &&
    tokensIn(result.structuredContent ?? '', tokens) <= tokens &&
    tokensIn(result._meta ?? '', MAX_META_TOKENS) <= MAX_META_TOKENS
  );
}

export async function cut(shape: Shape<Cuttable>, given: Cuttable, cutting: Cutting): Promise<Cuttable> {
  const { tokens, tool, keep } = cutting;
  const room = tokens - NOTE_TOKENS;
  let result = given;
  let next: Place | undefined;
  const notes: string[] = [];

  let structured = given.structuredContent;
  const isTooLarge = structured !== undefined && tokensIn(structured, tokens) > tokens;
  const json = isTooLarge ? JSON.stringify(structured) : undefined;
  const whole = json === undefined ? undefined : await keep(paginate([{ type: 'text', text: json }], room));

  const blocks = shape.blocks(given);
  if (!fitsOnePage(blocks, tokens)) {
    const [page = [], more] = paginate(blocks, room);
    if (more) {
      // Most often the text is that same JSON, whose pages are kept already.
      const isSame = blocks.length === 1 && blocks[0]?.type === 'text' && blocks[0].text === json;
      const rest = paginate(blocks, room);
      rest.next();
      next = isSame ? whole && { ...whole, page: 2 } : await keep(rest);
      notes.push(`Truncated here to about ${tokens} tokens. ${howToRead('the rest', next)}`);
    }
    result = shape.withPage(result, page);
  }

  if (isTooLarge) {
    structured = shrink(structured, room, neededBy(tool?.definition.outputSchema));
    const lost = `truncated to about ${tokens} tokens: its largest lists, objects and texts lack their ends`;
    const note = `The structured content is ${lost}. ${howToRead('all of it as JSON', whole)}`;
    if (isObject(structured)) structured = { [NOTE_KEY]: note, ...structured };
    if (notes.length === 0) notes.push(note);
    next ??= whole;
  } else if (isObject(structured) && notes.length > 0) {
    structured = {
      [NOTE_KEY]: `This data is whole, but the text beside it is truncated. ${howToRead('the rest', next)}`,
      ...structured,
    };
  }

  const noteBlocks = notes.map((note): ContentBlock => ({ type: 'text', text: `[${note}]` }));
  return {
    ...shape.withPage(result, [...shape.blocks(result), ...noteBlocks]),
    ...(structured !== undefined && { structuredContent: structured }),
    _meta: { ...(shrink(given._meta ?? {}, MAX_META_TOKENS) as object), ...cutMeta(next) },
  };
}
