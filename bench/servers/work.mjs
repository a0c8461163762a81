// The same 50 tools for every server: each adds its own number to two arguments.
export const TOOLS = Array.from({ length: 50 }, (_, index) => ({
  name: `add_${index}`,
  description: `Adds two numbers and ${index}.`,
  shape: (z) => z.object({ a: z.number(), b: z.number(), note: z.string().optional() }),
  run: ({ a, b, note = '' }) => `${a + b + index}${note}`,
}));

export const asResult = (text) => ({ content: [{ type: 'text', text }] });

export function listen(httpServer) {
  // Connections stay idle while the other servers have their turn.
  httpServer.keepAliveTimeout = 65_000;
  httpServer.listen(0, '127.0.0.1', () => console.error(`http://127.0.0.1:${httpServer.address().port}/mcp`));
}
