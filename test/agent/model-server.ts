import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { type Request, readAnthropic, readChat } from './api-rules.ts';

export const KEY = 'key-for-the-loopback-model';

/** Arguments given as text are sent as they are. */
type Call = [name: string, args?: object | string];

interface Reply {
  text?: string;
  calls?: Call[];
  reasoning?: string;
  finish?: 'length' | 'refusal' | 'pause_turn';
  /** Before the reply's end: an error event, a closed connection, an end with no last event, or silence. */
  trouble?: 'error' | 'disconnect' | 'truncate' | 'hang';
  /** The rest is sent once this resolves. */
  afterText?: Promise<unknown>;
  /** An HTTP error in place of a reply. */
  status?: number;
  error?: object;
  headers?: Record<string, string>;
  usage?: false;
}

type Step = Reply | ((request: Request) => Reply);

interface Traits {
  /** As DeepSeek, which wants `reasoning_content` back with every call; as Ollama, for `reasoning`. */
  reasoningField?: 'reasoning_content' | 'reasoning';
  takesImages?: false;
  /** The context, in characters of messages. */
  maxLength?: number;
  /** As Anthropic's newer models: reasoning is valid only after the same messages as before. */
  bindsReasoning?: true;
}

/**
 * A scripted model on loopback that speaks both wire formats, and refuses what the real APIs refuse.
 * The test fails if it had to refuse a malformed request. A function in place of a list scripts every step.
 */
export async function modelServer(
  script: Step[] | ((request: Request, index: number) => Reply),
  traits: Traits = {},
) {
  const requests: Request[] = [];
  const malformed: string[] = [];
  const reasoned = new Map<string, { blocks: object[]; text: string; prefix: string }>();
  let lastId = 0;
  let isPaused = false;

  const server = createServer(async (incoming, response) => {
    const isAnthropic = incoming.url === '/v1/messages';
    const refuse = (status: number, message: string, type = 'invalid_request_error') =>
      sendError(response, { status, error: { type, message } });
    if (!isAnthropic && incoming.url !== '/v1/chat/completions')
      return refuse(404, 'Not found', 'not_found_error');
    const key = isAnthropic
      ? incoming.headers['x-api-key']
      : incoming.headers.authorization?.replace('Bearer ', '');
    if (key !== undefined && key !== KEY)
      return refuse(401, `Incorrect API key: ${key}`, 'authentication_error');

    const body = await json(incoming);
    const prefixOf = (messages: unknown[]) =>
      createHash('sha256')
        .update(JSON.stringify(messages, (name, value) => (name === 'cache_control' ? undefined : value)))
        .digest('hex');
    let request: Request;
    try {
      request = {
        ...(isAnthropic ? readAnthropic(body, incoming.headers, isPaused) : readChat(body)),
        body,
        key,
      };
      for (const [index, message] of body.messages.entries()) {
        const call =
          message.tool_calls?.[0] ??
          (isAnthropic && message.content.find((each) => each.type === 'tool_use'));
        const given = call && reasoned.get(call.id);
        if (!given) continue;
        if (!isAnthropic) {
          const field = traits.reasoningField ?? 'reasoning_content';
          expect(message[field], `${field} must be passed back`).toBe(given.text);
          continue;
        }
        const blocks = message.content.filter((each) => each.type.includes('thinking'));
        if (traits.bindsReasoning && blocks.length === 0) continue;
        expect(message.content.slice(0, 2), 'thinking must come back unchanged').toEqual(given.blocks);
        if (traits.bindsReasoning && given.prefix !== prefixOf(body.messages.slice(0, index)))
          return refuse(
            400,
            'Invalid `signature` in `thinking` block. It is bound to a different conversation.',
          );
      }
    } catch (error) {
      malformed.push((error as Error).message);
      return refuse(400, (error as Error).message);
    }
    if (traits.takesImages === false && request.images.length > 0)
      return refuse(400, 'This content type is not supported.');
    if (JSON.stringify(body.messages).length > (traits.maxLength ?? Number.POSITIVE_INFINITY))
      return refuse(
        400,
        isAnthropic ? 'prompt is too long' : "This model's maximum context length is exceeded.",
      );

    const index = requests.push(request) - 1;
    const step = typeof script === 'function' ? script(request, index) : script[index];
    if (!step) {
      malformed.push('The script has no more steps.');
      return refuse(400, 'The script has no more steps.');
    }
    const reply = typeof step === 'function' ? step(request) : step;
    isPaused = reply.finish === 'pause_turn';
    if (reply.status) return sendError(response, reply);

    const calls = (reply.calls ?? []).map(([name, args = {}]) => ({
      id: `call_${++lastId}`,
      name,
      text: typeof args === 'string' ? args : JSON.stringify(args),
    }));
    const blocks = [
      { type: 'thinking', thinking: reply.reasoning, signature: `signed-${index}` },
      { type: 'redacted_thinking', data: `sealed-${index}` },
    ];
    if (calls[0] && reply.reasoning !== undefined)
      reasoned.set(calls[0].id, { blocks, text: reply.reasoning, prefix: prefixOf(body.messages) });
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const events = isAnthropic
      ? anthropicEvents(reply, calls, blocks)
      : chatEvents(reply, calls, body, traits);
    for (const event of events) {
      if (event !== AFTER_TEXT) {
        const name = isAnthropic ? `event: ${event.type}\n` : '';
        response.write(`${name}data: ${JSON.stringify(event)}\n\n`);
        continue;
      }
      await reply.afterText;
      if (reply.trouble === 'hang') return;
      if (reply.trouble === 'disconnect') return response.write(': bye\n\n', () => response.destroy());
      if (reply.trouble === 'truncate') return response.end();
      if (reply.trouble === 'error') {
        const error = reply.error ?? { type: 'overloaded_error', message: 'Overloaded' };
        return response.end(`data: ${JSON.stringify({ type: 'error', error })}\n\n`);
      }
    }
    response.end(isAnthropic ? '' : 'data: [DONE]\n\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    expect(malformed).toEqual([]);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    malformed,
    server,
  };
}

function sendError(response: ServerResponse, { status = 500, error, headers }: Reply) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(
    JSON.stringify({ type: 'error', error: { type: 'api_error', message: 'It went wrong.', ...error } }),
  );
}

const AFTER_TEXT = {};
const pieces = (text = '') => text.match(/.{1,7}|$^/gsu) ?? [];
type Sent = { id: string; name: string; text: string };

function* anthropicEvents(reply: Reply, calls: Sent[], [thinking, redacted]) {
  let index = 0;
  function* block(content_block: object, deltas: object[]) {
    yield { type: 'content_block_start', index, content_block };
    for (const delta of deltas) yield { type: 'content_block_delta', index, delta };
    yield { type: 'content_block_stop', index: index++ };
  }
  const usage = { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 1 };
  yield { type: 'message_start', message: { id: 'msg_1', role: 'assistant', model: 'scripted', usage } };
  yield { type: 'ping' };
  if (reply.reasoning !== undefined) {
    yield* block({ type: 'thinking', thinking: '' }, [
      ...pieces(reply.reasoning).map((each) => ({ type: 'thinking_delta', thinking: each })),
      { type: 'signature_delta', signature: thinking.signature },
    ]);
    yield* block(redacted, []);
  }
  if (reply.text !== undefined)
    yield* block(
      { type: 'text', text: '' },
      pieces(reply.text).map((text) => ({ type: 'text_delta', text })),
    );
  for (const { id, name, text } of calls) {
    const deltas = pieces(text).map((partial_json) => ({ type: 'input_json_delta', partial_json }));
    yield* block({ type: 'tool_use', id, name, input: {} }, deltas);
  }
  yield AFTER_TEXT;
  const stop_reason =
    reply.finish?.replace('length', 'max_tokens') ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
  yield { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 10 } };
  yield { type: 'message_stop' };
}

function* chatEvents(reply: Reply, calls: Sent[], body, { reasoningField = 'reasoning_content' }: Traits) {
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    choices: [{ index: 0, delta, finish_reason }],
  });
  yield chunk({ role: 'assistant' });
  if (reply.reasoning !== undefined)
    for (const each of pieces(reply.reasoning)) yield chunk({ [reasoningField]: each });
  for (const content of pieces(reply.text)) yield chunk({ content });
  for (const [index, { id, name, text }] of calls.entries()) {
    yield chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] });
    // Qwen's later deltas carry an empty id.
    for (const each of pieces(text))
      yield chunk({ tool_calls: [{ index, id: '', function: { arguments: each } }] });
  }
  yield AFTER_TEXT;
  yield chunk(
    {},
    reply.finish?.replace('refusal', 'content_filter') ?? (calls.length > 0 ? 'tool_calls' : 'stop'),
  );
  const usage = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 40 } };
  if (body.stream_options?.include_usage && reply.usage !== false) yield { choices: [], usage };
}
