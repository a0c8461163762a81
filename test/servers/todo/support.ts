import { expect, onTestFinished, vi } from 'vitest';
import type { Service } from '../../../src/core/service.ts';
import { type TodoOptions, todo } from '../../../src/servers/todo/index.ts';
import { type ConnectOptions, connect, textOf } from '../../../src/testing/index.ts';

export function setClock(iso: string) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(iso) });
  onTestFinished(() => void vi.useRealTimers());
}

export async function use(service: Service, options?: ConnectOptions) {
  const client = await connect(service, options);
  onTestFinished(() => client.close());
  const read = async (uri: string) => textOf(await client.readResource({ uri }));
  return {
    client,
    read,
    readJson: async (uri: string) => JSON.parse(await read(uri)),
    prompt: async (name: string, args = {}) => textOf(await client.getPrompt({ name, arguments: args })),
    async call(name: string, args = {}) {
      const result = await client.callTool({ name, arguments: args });
      expect(result.isError, textOf(result)).toBeFalsy();
      expect(JSON.parse(textOf(result))).toEqual(result.structuredContent);
      return JSON.parse(textOf(result));
    },
    async refusal(name: string, args = {}) {
      const result = await client.callTool({ name, arguments: args });
      expect(result.isError, textOf(result)).toBe(true);
      return textOf(result);
    },
  };
}

export function useTodo(options?: TodoOptions, connection?: ConnectOptions) {
  return use(todo({ store: ':memory:', timezone: 'Asia/Shanghai', ...options }), connection);
}

export const titles = ({ todos }: { todos: { title: string }[] }) => todos.map(({ title }) => title);
