import { isUtf8 } from 'node:buffer';
import type {
  CallToolResult,
  ContentBlock,
  GetPromptResult,
  InputRequest,
  ReadResourceResult,
} from '@modelcontextprotocol/server';
import { isObject } from '../../core/json.ts';
import type { RedactOptions, Redactor } from './redactor.ts';
import type { Steps } from './steps.ts';

type Contents = ReadResourceResult['contents'][number];

/** Masks each kind of result, leaving the bytes of images and other binary data as they are. */
export class ResultMasker {
  readonly #redactor: Redactor;
  readonly options: RedactOptions;

  constructor(redactor: Redactor, personalData: boolean) {
    this.#redactor = redactor;
    this.options = { personalData, keepCode: true };
  }

  value<T>(value: T): Steps<T> {
    return this.#redactor.steps(value, this.options);
  }

  tool(result: CallToolResult): Steps<CallToolResult> {
    const isOnlyText = result.structuredContent === undefined && result.content?.every(isText);
    return isOnlyText ? this.value(result) : this.#mixed(result);
  }

  *#mixed(result: CallToolResult): Steps<CallToolResult> {
    const { content: blocks = [], structuredContent: data, ...rest } = result;
    const structuredContent = yield* this.value(data);
    const content: ContentBlock[] = [];
    for (const block of blocks) {
      const text = block.type === 'text' ? retold(block.text, data, structuredContent) : undefined;
      if (text === undefined) content.push(yield* this.#block(block));
      else if (Object.keys(block).length === 2) content.push({ type: 'text', text });
      else content.push({ ...(yield* this.value({ ...block, text: '' })), text } as ContentBlock);
    }
    return { ...(yield* this.value(rest)), content, ...(data !== undefined && { structuredContent }) };
  }

  *resource(result: ReadResourceResult): Steps<ReadResourceResult> {
    const contents = yield* each(result.contents, (item) => this.#contents(item));
    return { ...(yield* this.value({ ...result, contents: [] })), contents };
  }

  *prompt(result: GetPromptResult): Steps<GetPromptResult> {
    const messages = yield* each(result.messages, (message) => this.#message(message));
    return { ...(yield* this.value({ ...result, messages: [] })), messages };
  }

  *question(request: InputRequest): Steps<InputRequest> {
    if (request.method === 'sampling/createMessage') {
      const messages = yield* each(request.params.messages, (message) => this.#message(message));
      return {
        ...request,
        params: { ...(yield* this.value({ ...request.params, messages: [] })), messages },
      };
    }
    if (request.method === 'roots/list') return yield* this.value(request);
    // The choices of a form come back as answers, so personal data is masked only in the message.
    const params = yield* this.#redactor.steps(request.params, { keepCode: true });
    return { ...request, params: { ...params, message: yield* this.value(params.message) } };
  }

  *#message<M extends { content: unknown }>({ content, ...rest }: M): Steps<M> {
    const blocks = yield* each([content].flat() as ContentBlock[], (block) => this.#block(block));
    return { ...(yield* this.value(rest)), content: Array.isArray(content) ? blocks : blocks[0] } as M;
  }

  *#block(block: ContentBlock): Steps<ContentBlock> {
    if (block.type === 'image' || block.type === 'audio') {
      const data = yield* this.#base64(block.data);
      return { ...(yield* this.value({ ...block, data: '' })), data };
    }
    if (block.type !== 'resource') return yield* this.value(block);
    const { resource, ...rest } = block;
    return { ...(yield* this.value(rest)), resource: yield* this.#contents(resource) };
  }

  *#contents(item: Contents): Steps<Contents> {
    if (!('blob' in item)) return yield* this.value(item);
    return { ...(yield* this.value({ ...item, blob: '' })), blob: yield* this.#base64(item.blob) };
  }

  /** Text is known by its bytes, since a server may give any file as `application/octet-stream`. */
  *#base64(data: string): Steps<string> {
    if (!encodingOf(Buffer.from(data.slice(0, 1024), 'base64'))) return data;
    const bytes = Buffer.from(data, 'base64');
    const encoding = encodingOf(bytes);
    if (!encoding) return data;
    const text = bytes.toString(encoding);
    const masked = yield* this.value(text);
    return masked === text ? data : Buffer.from(masked, encoding).toString('base64');
  }
}

/**
 * For a text that is the structured content again, the masked data as text. Names and types tell more in
 * the data, and the two must not disagree.
 */
function retold(text: string, data: unknown, masked: unknown): string | undefined {
  if (data === undefined || (text[0] !== '{' && text[0] !== '[')) return undefined;
  // A list is sent as `{ result: [...] }`, since most hosts take only an object.
  const part = (value: unknown): unknown => (text[0] === '[' && isObject(value) ? value.result : value);
  const json = JSON.stringify(part(data));
  if (text === json) return masked === data ? text : JSON.stringify(part(masked));
  if (masked === data || withoutLayout(text) !== json) return undefined;
  return JSON.stringify(part(masked), null, text.includes('\n') ? 2 : 0);
}

/** Nothing for binary data. Latin-1 keeps every byte, and shows the ASCII in GBK and other such encodings. */
function encodingOf(bytes: Buffer): BufferEncoding | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe && bytes.length % 2 === 0) return 'utf16le';
  if (bytes.subarray(0, 768).includes(0)) return undefined;
  if (isUtf8(bytes)) return 'utf8';
  return bytes.includes(0) ? undefined : 'latin1';
}

function isText({ type }: ContentBlock): boolean {
  return type === 'text';
}

function withoutLayout(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text));
  } catch {
    return text;
  }
}

export function* each<T>(items: readonly T[], change: (item: T) => Steps<T>): Steps<T[]> {
  const changed: T[] = [];
  for (const item of items) changed.push(yield* change(item));
  return changed;
}
