import assert from 'node:assert/strict';

/** A request in either wire format, as a test wants to read it. */
export interface Request {
  body: object;
  key?: string | string[];
  system: string;
  tools: { name: string; schema: object }[];
  /** The text of all user messages. */
  userText: string;
  /** The answers to the model's latest calls, if the request ends with them. */
  results: { text: string; isError: boolean }[];
  images: string[];
}

const LEGAL_NAME = /^[a-zA-Z0-9_-]{1,64}$/;
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;

function checkTools(tools: Request['tools']) {
  assert(tools.length <= 128, 'too many tools');
  assert.equal(new Set(tools.map(({ name }) => name)).size, tools.length, 'tool names must be unique');
  for (const { name, schema } of tools) {
    assert.match(name, LEGAL_NAME, `illegal tool name ${name}`);
    assert(
      schema.type === 'object' && !schema.anyOf && !schema.oneOf && !schema.allOf,
      'illegal root schema',
    );
  }
  return tools;
}

const textIn = (content): string =>
  typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('');

export function readAnthropic(body, headers: Record<string, unknown>, isPaused: boolean) {
  assert(headers['x-api-key'] && headers['anthropic-version'], 'a header is missing');
  assert(body.max_tokens > 0, 'max_tokens is required');
  assert(
    body.messages[0]?.role === 'user' && (isPaused || body.messages.at(-1).role === 'user'),
    'the user speaks first and last',
  );
  assert(JSON.stringify(body).split('"cache_control"').length <= 5, 'at most four cache marks');
  let open: string[] = [];
  for (const { role, content } of body.messages) {
    assert(content.length > 0, 'a message is empty');
    const results = content.filter((block) => block.type === 'tool_result');
    assert.deepEqual(
      results.map((each) => each.tool_use_id),
      open,
      'each call needs its result, in order',
    );
    assert.deepEqual(content.slice(0, results.length), results, 'results come before any text');
    assert(role === 'user' || results.length === 0, 'results come from the user');
    const calls = content.filter((block) => block.type === 'tool_use');
    for (const { name, input } of calls) {
      assert.match(name, LEGAL_NAME, `illegal tool name ${name}`);
      assert(input?.constructor === Object, 'input must be an object');
    }
    open = calls.map(({ id }) => id);
  }
  const fromUser = body.messages.flatMap(({ role, content }) => (role === 'user' ? content : []));
  const blocks = [
    ...body.messages.flatMap(({ content }) => content),
    ...fromUser.flatMap((each) => each.content ?? []),
  ];
  for (const block of blocks) {
    assert(block.type !== 'text' || block.text.trim() !== '', 'text blocks must not be blank');
    if (block.type === 'image') assert.match(block.source.media_type, IMAGE_TYPE);
  }
  return {
    system: textIn(body.system),
    tools: checkTools((body.tools ?? []).map(({ name, input_schema }) => ({ name, schema: input_schema }))),
    userText: textIn(fromUser),
    results: body.messages
      .at(-1)
      .content.filter((block) => block.type === 'tool_result')
      .map(({ content, is_error }) => ({ text: textIn(content), isError: is_error === true })),
    images: blocks.flatMap((block) => (block.type === 'image' ? block.source.data : [])),
  };
}

export function readChat(body) {
  assert(body.tools?.length !== 0, 'tools must not be empty');
  assert(body.tools || body.parallel_tool_calls === undefined, 'parallel_tool_calls needs tools');
  let open: string[] = [];
  let results: Request['results'] = [];
  for (const [index, message] of body.messages.entries()) {
    if (message.role === 'tool') {
      assert.equal(message.tool_call_id, open.shift(), 'each result follows its call, in order');
      assert.equal(typeof message.content, 'string', 'a result holds only text');
      results.push({ text: message.content, isError: message.content.startsWith('Error: ') });
      continue;
    }
    assert.deepEqual(open, [], 'each call needs its result');
    assert.notEqual(message.role, body.messages[index - 1]?.role, 'roles must alternate');
    assert(message.content || message.tool_calls, 'a message is empty');
    if (message.role === 'assistant') results = [];
    for (const call of message.tool_calls ?? []) {
      assert.match(call.function.name, LEGAL_NAME, `illegal tool name ${call.function.name}`);
      assert(JSON.parse(call.function.arguments)?.constructor === Object, 'arguments must be an object');
    }
    open = (message.tool_calls ?? []).map(({ id }) => id);
  }
  assert.deepEqual(open, [], 'each call needs its result');
  const fromUser = body.messages.flatMap(({ role, content }) => (role === 'user' ? content : []));
  return {
    system: body.messages[0].content,
    tools: checkTools(
      (body.tools ?? []).map((each) => ({ name: each.function.name, schema: each.function.parameters })),
    ),
    userText: fromUser.map((part) => (typeof part === 'string' ? part : (part.text ?? ''))).join(''),
    results,
    images: fromUser.flatMap((part) => part.image_url?.url.replace(/^data:image\/\w+;base64,/, '') ?? []),
  };
}
