import { prompt, resource, server, ToolError, tool, z } from 'mcpwright';

export default server({
  name: 'shop',
  tools: {
    count_stock: tool({
      description: 'Count the stock of <b>one</b> product.',
      effect: 'read',
      input: z.object({ product: z.string() }),
      run({ product }) {
        if (product === 'gold') throw new ToolError('No such product.');
        return `12 of ${product}`;
      },
    }),
    drop_order: tool({
      description: 'Delete an order.',
      effect: 'destroy',
      input: z.object({ order: z.string() }),
      run: ({ order }) => `Dropped ${order}`,
    }),
    crash: tool({ description: 'End the process.', effect: 'write', run: () => process.exit(1) }),
  },
  resources: { hours: resource({ uri: 'shop://hours', description: 'When we open.', read: () => '9 to 5' }) },
  prompts: { greet: prompt({ description: 'Greet a customer.', run: () => 'Hello' }) },
});
