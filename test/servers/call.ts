import type { Client } from '@modelcontextprotocol/client';
import { textOf } from '../../src/testing/index.ts';

/** Calls a tool, and gives its structured result or `{ error }`. */
export const callerOf =
  (client: Client) =>
  async (name: string, args = {}, signal?: AbortSignal) => {
    const result = await client.callTool({ name, arguments: args }, { signal });
    // biome-ignore lint/suspicious/noExplicitAny: each tool has its own shape
    return (result.isError ? { error: textOf(result) } : result.structuredContent) as any;
  };
