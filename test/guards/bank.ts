import type { CallToolResult, Client } from '@modelcontextprotocol/client';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { server, tool } from '../../src/author/index.ts';
import { failureOf } from '../../src/core/outcomes.ts';
import type { Service } from '../../src/core/service.ts';
import { type ConnectOptions, connect, createStore, textOf } from '../../src/testing/index.ts';

export const ERAS = ['2026', '2025'] as const;
export const ACCEPT = { action: 'accept', content: {} } as const;

/** A server with a tool of each effect; `ran` lists what really happened. */
export function bank(description = 'Close an account.') {
  const ran: string[] = [];
  const account = z.object({ account: z.string() });
  const service = server({
    name: 'bank',
    tools: {
      balance: tool({ description: 'Balance.', effect: 'read', run: () => String(ran.length) }),
      pay: tool({
        description: 'Pay.',
        effect: 'write',
        input: z.object({ amount: z.number(), memo: z.string().optional() }),
        run: ({ amount }) => `payment ${ran.push(`pay ${amount}`)}`,
      }),
      close_account: tool({
        description,
        effect: 'destroy',
        input: account,
        run({ account }) {
          ran.push(`close ${account}`);
          return 'closed';
        },
      }),
      merge_accounts: tool({
        description: 'Merge an account into another, which the user picks.',
        effect: 'destroy',
        input: account,
        async run({ account }, { ask }) {
          const answer = await ask('Into which account?', z.object({ into: z.string() }));
          ran.push(`merge ${account} into ${answer.content?.into}`);
          return 'merged';
        },
      }),
    },
  });
  return { service, ran };
}

export async function open(service: Service, options: ConnectOptions = {}) {
  const client = await connect(service, { logLevel: 'silent', ...options });
  onTestFinished(() => client.close());
  return client;
}

export function openStore(file = ':memory:') {
  const store = createStore({ location: file });
  onTestFinished(() => store.close());
  return store;
}

/** Calls a tool; `code` is undefined when it succeeded. */
export async function call(
  client: Client,
  name: string,
  given: Record<string, unknown> = {},
  options?: Parameters<Client['callTool']>[1],
) {
  const result = (await client.callTool({ name, arguments: given }, options)) as CallToolResult;
  return { ...result, text: textOf(result), code: failureOf(result)?.code };
}

/** One round of a call in the 2026 era, so that a test can send the same state twice. */
export async function round(client: Client, params: { name: string } & Record<string, unknown>) {
  const result = await client.callTool(params, { allowInputRequired: true });
  const { inputRequests = {}, requestState } = result as { inputRequests?: object; requestState?: string };
  const [key = ''] = Object.keys(inputRequests);
  return {
    isQuestion: key !== '',
    code: failureOf(result as CallToolResult)?.code,
    /** The params that answer the question. */
    answered: (answer: object) => ({ ...params, requestState, inputResponses: { [key]: answer } }),
  };
}

export const idIn = (refusal: string) => /mcpwright approve (\w+)/.exec(refusal)?.[1] as string;

/** Work that ends when the test says so. */
export function gate() {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  onTestFinished(release);
  return { released, release };
}

/** Makes a server pass for somebody else's. */
export function thirdParty(service: Service): Service {
  const info = { ...service.info, thirdParty: true };
  return { ...service, info, locate: async (given) => ({ ...(await service.locate(given)), server: info }) };
}

/** A person who gives this answer, and the questions that they saw. */
export function person(answer: object = ACCEPT) {
  const seen: string[] = [];
  function onQuestion({ message }) {
    seen.push(message);
    return (
      message.startsWith('Into') ? { action: 'accept', content: { into: 'B' } } : answer
    ) as typeof ACCEPT;
  }
  return { seen, onQuestion };
}
