// The tools, resources and prompts that the official suite asks for, written on the public API.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Context, prompt, resource, server, ToolError, tool, z } from 'mcpwright';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const SILENCE = 'UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQIAAAAAAA==';
const image = { type: 'image', data: PIXEL, mimeType: 'image/png' } as const;
const embed = (uri: string, mimeType: string, text: string) =>
  ({ type: 'resource', resource: { uri, mimeType, text } }) as const;

/** A tool without arguments. */
const plain = (description: string, run: (context: Context) => unknown) =>
  tool({ description, effect: 'read', run: (_, context) => run(context) });

const askName = (context: Context, key = 'user_name') =>
  context.ask('What is your name?', z.object({ name: z.string() }), { key });

const confirm = plain('Asks for a confirmation.', async (context) => {
  const answer = await context.ask('Please confirm', z.object({ ok: z.boolean() }), { key: 'confirm' });
  return `state-ok: ${answer.action}`;
});

const talkative = plain('Logs three times.', async ({ log }) => {
  log.info('Tool execution started');
  await sleep(50);
  log.info('Tool processing data');
  await sleep(50);
  log.info('Tool execution completed');
  return 'Logged three times.';
});

const greeter = plain(
  'Asks for a name.',
  async (context) => `Hello, ${(await askName(context)).content?.name}!`,
);

const titled = (...titles: string[]) =>
  z.union(titles.map((title, index) => z.literal(`value${index + 1}`).meta({ title })));
const options = z.enum(['option1', 'option2', 'option3']);

const showForm = (schema: z.ZodObject) =>
  plain('Shows a form.', async ({ ask }) => {
    const { action, content } = await ask('Please fill this in.', schema);
    return `Elicitation completed: action=${action}, content=${JSON.stringify(content)}`;
  });

const fixture = server({
  name: 'conformance-fixture',
  version: '1.0.0',
  tools: {
    greet: tool({
      description: 'Greets at once.',
      effect: 'read',
      input: z.object({ name: z.string() }),
      run: ({ name }) => `Hello, ${name}!`,
    }),
    slow_compute: tool({
      description: 'Takes its time.',
      effect: 'read',
      background: true,
      input: z.object({ seconds: z.number(), label: z.string().optional() }),
      run: ({ seconds, label }, { signal }) =>
        sleep(seconds * 1000, `Computed ${label ?? 'it'}.`, { signal }),
    }),
    failing_job: tool({
      description: 'Reports a failure after a second.',
      effect: 'read',
      background: 'required',
      async run(_, { signal }) {
        await sleep(1000, undefined, { signal });
        throw new ToolError('The job failed, as it should.');
      },
    }),
    protocol_error_job: tool({
      description: 'Hits a fault.',
      effect: 'read',
      background: true,
      run() {
        throw new Error('A fault, for testing.');
      },
    }),
    confirm_delete: tool({
      description: 'Asks once it runs.',
      effect: 'read',
      background: true,
      input: z.object({ filename: z.string().default('a file') }),
      async run({ filename }, { ask }) {
        const { content } = await ask(`Delete ${filename}?`, z.object({ confirm: z.boolean().optional() }));
        return `${content?.confirm ? 'Deleted' : 'Kept'} ${filename}.`;
      },
    }),
    multi_input: tool({
      description: 'Asks two questions side by side.',
      effect: 'read',
      background: true,
      run: (_, context) => Promise.all([askName(context), context.ask('Go on?')]).then(() => 'Got both.'),
    }),
    test_tool_with_task: tool({
      description: 'Asks first, and then runs as a task.',
      effect: 'read',
      background: 'required',
      beforeJob: (_, context) => askName(context),
      run: (_, __, answer) => `Hello, ${answer.content?.name}!`,
    }),
    test_simple_text: plain('Returns text.', () => 'This is a simple text response for testing.'),
    test_image_content: plain('Returns an image.', () => [image]),
    test_audio_content: plain('Returns audio.', () => [
      { type: 'audio', data: SILENCE, mimeType: 'audio/wav' },
    ]),
    test_embedded_resource: plain('Returns a resource.', () => [
      embed('test://embedded-resource', 'text/plain', 'This is an embedded resource content.'),
    ]),
    test_multiple_content_types: plain('Returns several kinds of content.', () => [
      { type: 'text', text: 'Multiple content types test:' },
      image,
      embed('test://mixed-content-resource', 'application/json', '{"test":"data","value":123}'),
    ]),
    test_tool_with_logging: talkative,
    test_logging_tool: talkative,
    test_error_handling: plain('Always fails.', () => {
      throw new ToolError('This tool intentionally returns an error for testing');
    }),
    test_tool_with_progress: plain('Reports progress.', async ({ progress }) => {
      for (const done of [0, 50, 100]) {
        progress(done, 100);
        await sleep(50);
      }
      return 'Finished.';
    }),
    test_sampling: tool({
      description: "Asks the client's model.",
      effect: 'read',
      input: z.object({ prompt: z.string() }),
      async run({ prompt: text }, { ask }) {
        const reply = await ask.model({
          messages: [{ role: 'user', content: { type: 'text', text } }],
          maxTokens: 100,
        });
        return `LLM response: ${reply.text}`;
      },
    }),
    test_elicitation: tool({
      description: 'Asks the user.',
      effect: 'read',
      input: z.object({ message: z.string() }),
      async run({ message }, { ask }) {
        const answer = await ask(message, z.object({ username: z.string(), email: z.string() }));
        return `User response: ${JSON.stringify(answer)}`;
      },
    }),
    test_elicitation_sep1034_defaults: showForm(
      z.object({
        name: z.string().default('John Doe'),
        age: z.int().default(30),
        score: z.number().default(95.5),
        status: z.enum(['active', 'inactive', 'pending']).default('active'),
        verified: z.boolean().default(true),
      }),
    ),
    test_elicitation_sep1330_enums: showForm(
      z.object({
        untitledSingle: options,
        titledSingle: titled('First Option', 'Second Option', 'Third Option'),
        legacyEnum: z
          .enum(['opt1', 'opt2', 'opt3'])
          .meta({ enumNames: ['Option One', 'Option Two', 'Option Three'] }),
        untitledMulti: z.array(options),
        titledMulti: z.array(titled('First Choice', 'Second Choice', 'Third Choice')),
      }),
    ),
    test_missing_capability: plain(
      'Needs sampling.',
      async ({ ask }) => (await ask.model('Say hello.')).text,
    ),
    test_streaming_elicitation: greeter,
    test_input_required_result_elicitation: greeter,
    test_input_required_result_sampling: plain('Asks the model.', async ({ ask }) => {
      return (await ask.model('What is the capital of France?', { key: 'capital_question' })).text;
    }),
    test_input_required_result_list_roots: plain('Asks for the roots.', async ({ ask }) => {
      return `Roots: ${(await ask.roots({ key: 'client_roots' })).map(({ uri }) => uri).join(', ')}`;
    }),
    test_input_required_result_request_state: confirm,
    test_input_required_result_tampered_state: confirm,
    test_input_required_result_multiple_inputs: plain('Asks three things at once.', async (context) => {
      const [user, greeting, roots] = await Promise.all([
        askName(context),
        context.ask.model('Generate a greeting', { key: 'greeting' }),
        context.ask.roots({ key: 'client_roots' }),
      ]);
      return `${greeting.text} ${user.content?.name}, with ${roots.length} roots`;
    }),
    test_input_required_result_multi_round: plain('Asks twice in a row.', async (context) => {
      const user = await askName(context, 'step1');
      const liking = await context.ask('What is your favorite color?', z.object({ color: z.string() }), {
        key: 'step2',
      });
      return `${user.content?.name} likes ${liking.content?.color}`;
    }),
    test_input_required_result_capabilities: plain(
      'Asks only what the client can answer.',
      async (context) => {
        const { can, ask } = context;
        return Promise.all([can.form && askName(context), can.model && ask.model('Say hello.')]);
      },
    ),
    test_trigger_tool_change: plain('Adds a tool and removes it.', () => {
      fixture.add({ tools: { passing_tool: plain('Comes and goes.', () => 'Here.') } });
      fixture.remove({ tools: ['passing_tool'] });
    }),
    test_trigger_prompt_change: plain('Adds a prompt and removes it.', () => {
      fixture.add({
        prompts: { passing_prompt: prompt({ description: 'Comes and goes.', run: () => 'Here.' }) },
      });
      fixture.remove({ prompts: ['passing_prompt'] });
    }),
    test_mirrored_header: tool({
      description: 'Has an argument that is repeated in a header.',
      effect: 'read',
      input: z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) }),
      run: ({ region }) => region,
    }),
  },
  resources: {
    text: resource({
      uri: 'test://static-text',
      description: 'Text.',
      read: () => 'This is the content of the static text resource.',
    }),
    binary: resource({
      uri: 'test://static-binary',
      description: 'An image.',
      mimeType: 'image/png',
      read: () => Buffer.from(PIXEL, 'base64'),
    }),
    watched: resource({
      uri: 'test://watched-resource',
      description: 'To subscribe to.',
      read: () => 'Watched.',
    }),
    template: resource({
      uri: 'test://template/{id}/data',
      description: 'Data by id.',
      read: ({ id }) => ({ id, templateTest: true, data: `Data for ID: ${id}` }),
    }),
  },
  prompts: {
    test_simple_prompt: prompt({ description: 'Plain.', run: () => 'This is a simple prompt for testing.' }),
    test_prompt_with_arguments: prompt({
      description: 'Takes two arguments.',
      input: z.object({ arg1: z.string(), arg2: z.string() }),
      complete: { arg1: ['paris', 'park', 'party'] },
      run: ({ arg1, arg2 }) => `Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`,
    }),
    test_prompt_with_embedded_resource: prompt({
      description: 'Embeds a resource.',
      input: z.object({ resourceUri: z.string() }),
      run: ({ resourceUri }) => [
        embed(resourceUri, 'text/plain', 'Embedded resource content for testing.'),
        'Please process the embedded resource above.',
      ],
    }),
    test_prompt_with_image: prompt({
      description: 'Has an image.',
      run: () => [image, 'Please analyze the image above.'],
    }),
    test_input_required_result_prompt: prompt({
      description: 'Asks for its context.',
      async run(_, { ask }) {
        const answer = await ask('What context should the prompt use?', z.object({ context: z.string() }), {
          key: 'user_context',
        });
        return `Use this context: ${answer.content?.context}`;
      },
    }),
  },
});

export default fixture;
