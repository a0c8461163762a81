// A shopping cart: each caller has their own, it survives restarts, and checking out asks a question.
import { resource, server, ToolError, tool, z } from 'mcpwright';

type Cart = { product: string; quantity: number }[];

const add_to_cart = tool({
  description: 'Put a product in the cart.',
  effect: 'write',
  input: z.object({ product: z.string().min(1), quantity: z.int().positive().default(1) }),
  async run(item, ctx) {
    const items = await ctx.state.update<Cart>('cart', (cart = []) => [...cart, item]);
    shop.changed('cart://mine', ctx.caller);
    return { items };
  },
});

const check_out = tool({
  description: 'Order what is in the cart.',
  effect: 'write',
  async run(_, ctx) {
    const items = (await ctx.state.get<Cart>('cart')) ?? [];
    if (items.length === 0) throw new ToolError('The cart is empty.', { hint: 'Use add_to_cart first.' });
    // The handler runs again with the answer, so it asks before it changes anything.
    const answer = await ctx.ask(
      `Where should ${items.length} item(s) go?`,
      z.object({ address: z.string().min(1) }),
    );
    if (answer.action !== 'accept') return 'Nothing was ordered.';
    await ctx.state.update<Cart>('cart', (cart = []) => cart.slice(items.length));
    shop.changed('cart://mine', ctx.caller);
    return { ordered: items, address: answer.content.address };
  },
});

const cart = resource({
  uri: 'cart://mine',
  description: 'What is in your cart.',
  read: async (_, ctx) => (await ctx.state.get<Cart>('cart')) ?? [],
});

const shop = server({ name: 'shop', tools: { add_to_cart, check_out }, resources: { cart } });
export default shop;
