import { serve, server, tool, z } from 'mcpwright';
import { onTestFinished } from 'vitest';

/** A server on loopback with Context7's two tools. It stands in for every outside MCP server. */
export async function startContext7() {
  const tools = {
    // Context7's own annotations are not relied on, so these have the worst effect.
    'resolve-library-id': tool({
      description: "Find a library's id.",
      effect: 'destroy',
      input: z.object({ libraryName: z.string(), query: z.string() }),
      run: ({ libraryName }) => `/stand-in/${libraryName}`,
    }),
    'query-docs': tool({
      description: "Search a library's docs.",
      effect: 'destroy',
      input: z.object({ libraryId: z.string(), query: z.string() }),
      run: ({ libraryId }) => `The docs of ${libraryId}`,
    }),
  };
  const serving = await serve(server({ name: 'context7', tools }), {
    http: { port: 0, authenticate: false },
    policy: { approval: 'skip', idempotency: false },
    store: ':memory:',
    logLevel: 'silent',
    ownProcess: false,
  });
  onTestFinished(() => serving.close());
  return serving.url as string;
}
