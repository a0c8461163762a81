import { onTestFinished } from 'vitest';
import { agent } from '../../src/toolchain/agent.ts';
import { KEY, modelServer } from './model-server.ts';

/** One provider for each wire format. */
export const FORMATS = ['anthropic', 'openai'];

/** An agent on a service, with a scripted model behind it. */
export async function startAgent(provider, service, script, { traits, ...options } = {}) {
  const model = await modelServer(script, traits);
  const assistant = agent(service, {
    model: `${provider}/scripted`,
    baseUrl: model.url,
    apiKey: KEY,
    store: ':memory:',
    logLevel: 'silent',
    ...options,
  });
  onTestFinished(() => assistant.close());

  async function send(message, sendOptions = {}) {
    const events = [];
    for await (const event of assistant.send(message, sendOptions)) {
      events.push(event);
      sendOptions.onEvent?.(event);
    }
    const of = (type) => events.filter((event) => event.type === type);
    return { events, of, end: events.at(-1) };
  }
  return { assistant, send, requests: model.requests, model };
}

const KEYS = { anthropic: 'ANTHROPIC', openai: 'OPENAI', qwen: 'DASHSCOPE', deepseek: 'DEEPSEEK' };

/** The arguments and the environment with which `mcpwright chat` talks to a scripted model. */
export async function chatWith(provider, script, traits) {
  const { url, requests, server } = await modelServer(script, traits);
  return {
    args: ['chat', '--model', `${provider}/scripted`, '--base-url', url],
    env: KEYS[provider] ? { [`${KEYS[provider]}_API_KEY`]: KEY } : {},
    requests,
    server,
  };
}

export function deferred() {
  let resolve: (value?: unknown) => void;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
