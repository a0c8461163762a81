import { once } from 'node:events';
import { prompt, resource, server, ToolError, tool, z } from '../../src/index.ts';
import { deferred } from './support.ts';

export const PICTURE = Buffer.from('a picture').toString('base64');

/** A small server, and a record of what it has really done. */
export function shop(moreTools = {}) {
  const done = [];
  const brewing = deferred();
  const service = server({
    name: 'shop',
    instructions: 'Prices are in yuan.',
    tools: {
      stock: tool({
        description: 'Count a product.',
        effect: 'read',
        input: z.object({ product: z.string() }),
        run({ product }) {
          if (product === 'coffee') throw new ToolError('No product "coffee".', { hint: 'Try tea.' });
          if (product === 'bug') throw new Error('password=hunter2-secret');
          return `12 of ${product}`;
        },
      }),
      order: tool({
        description: 'Order a product.',
        effect: 'write',
        input: z.object({ product: z.string().default('tea') }),
        run({ product }, { requestId }) {
          done.push({ product, requestId });
          return 'Ordered.';
        },
      }),
      clear_shelf: tool({
        description: 'Throw a shelf away.',
        effect: 'destroy',
        input: z.object({ shelf: z.int().default(1) }),
        run({ shelf }) {
          done.push({ cleared: shelf });
          return 'Cleared.';
        },
      }),
      brew: tool({
        description: 'Brew until stopped.',
        effect: 'write',
        async run(_, { signal }) {
          done.push('brewing');
          brewing.resolve();
          await once(signal, 'abort');
          done.push('stopped');
          throw signal.reason;
        },
      }),
      photo: tool({
        description: 'Show the shop.',
        effect: 'read',
        run: () => ({ content: [{ type: 'image', data: PICTURE, mimeType: 'image/png' }] }),
      }),
      ledger: tool({
        description: 'Read a page of the ledger.',
        effect: 'read',
        input: z.object({ page: z.int(), lines: z.int().default(100) }),
        run: ({ page, lines }) => `Page ${page}\n${'sold some tea today\n'.repeat(lines)}`,
      }),
      ...moreTools,
    },
    resources: { menu: resource({ uri: 'shop://menu', description: 'The menu.', read: () => '龙井 30' }) },
    prompts: {
      advise: prompt({
        description: 'Advise a customer.',
        input: z.object({ taste: z.string() }),
        run: ({ taste }) => `Suggest something ${taste}.`,
      }),
    },
  });
  return { service, done, brewing: brewing.promise };
}
