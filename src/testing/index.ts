import type {
  CallToolResult,
  Client,
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitRequestParams,
  ElicitResult,
  GetPromptResult,
  ReadResourceResult,
  Root,
} from '@modelcontextprotocol/client';
import { LOCAL_CALLER } from '../core/calls.ts';
import type { Caller, Service } from '../core/service.ts';
import { createEndpoint } from '../toolchain/endpoint.ts';
import { createRuntime, guarded, type RuntimeOptions, type StackOptions } from '../toolchain/runtime.ts';
import { createClient, inProcessTransport } from '../wire/in-process.ts';

export { createStore, type Store } from '../store/store.ts';

export interface ConnectOptions extends RuntimeOptions {
  /** `2026` (the default) speaks 2026-07-28. `2025` opens with `initialize`, as most hosts do. */
  era?: '2025' | '2026';
  caller?: string | Caller;
  /** The guards are on, as in production. `false` leaves them out. */
  guards?: StackOptions | false;
  /** Answers the questions put to the user. Without it, the client cannot be asked. */
  onQuestion?(question: ElicitRequestParams): ElicitResult | Promise<ElicitResult>;
  /** Answers for the client's model. */
  onSampling?(
    request: CreateMessageRequestParams,
  ): string | CreateMessageResult | Promise<string | CreateMessageResult>;
  roots?: (string | Root)[];
}

/**
 * The official client, connected to a service in this process through the real wire and guards. The store
 * is in memory unless one is given. Closing the client closes the service too.
 */
export async function connect(service: Service, options: ConnectOptions = {}): Promise<Client> {
  const { era = '2026', caller = LOCAL_CALLER, onQuestion, onSampling, roots } = options;
  const runtime = createRuntime({ ...options, store: options.store ?? ':memory:' });
  const stack = guarded(service, runtime, options.guards);

  const client = createClient(era, {
    capabilities: {
      ...(onQuestion && { elicitation: { form: {}, url: {} } }),
      ...(onSampling && { sampling: {} }),
      ...(roots && { roots: {} }),
    },
  });
  if (onQuestion) client.setRequestHandler('elicitation/create', ({ params }) => onQuestion(params));
  if (onSampling) {
    client.setRequestHandler('sampling/createMessage', async ({ params }) => {
      const reply = await onSampling(params);
      if (typeof reply !== 'string') return reply;
      return { role: 'assistant', model: 'test', content: { type: 'text', text: reply } };
    });
  }
  if (roots) {
    client.setRequestHandler('roots/list', () => ({
      roots: roots.map((uri) => (typeof uri === 'string' ? { uri } : uri)),
    }));
  }

  const identity = typeof caller === 'string' ? { id: caller } : caller;
  await client.connect(
    inProcessTransport(createEndpoint(stack, runtime), identity, async () => {
      await stack.close();
      await runtime.close();
    }),
  );
  return client;
}

/** The text of a tool's result, a resource or a prompt. */
export function textOf(result: CallToolResult | ReadResourceResult | GetPromptResult): string {
  const {
    content = [],
    contents = [],
    messages = [],
  } = result as Partial<CallToolResult & ReadResourceResult & GetPromptResult>;
  const blocks = [...content, ...messages.map((message) => message.content)];
  const parts = [...contents, ...blocks.map((block) => (block.type === 'resource' ? block.resource : block))];
  return parts.flatMap((part) => ('text' in part ? [part.text] : [])).join('\n');
}
