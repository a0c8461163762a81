// A server whose replies are as large as they are asked to be. TOOLS in the environment sets how many it lists.
import { readFileSync } from 'node:fs';
import { prompt, resource, server, tool, z } from '../../dist/index.js';

const source = readFileSync(new URL('../../node_modules/commander/lib/command.js', import.meta.url), 'utf8');
const text = (size) => source.repeat(Math.ceil(size / source.length)).slice(0, size);
const row = (id) => ({ id, name: '张伟', city: 'Shanghai', total: id / 4, paid: id % 2 === 0 });
const sized = (run, effect = 'read') =>
  tool({ description: 'Gives that many bytes.', effect, input: z.object({ size: z.number() }), run });

const fillers = Array.from({ length: Number(process.env.TOOLS ?? 0) }, (_, index) => [
  `tool_${index}`,
  sized(() => 'Done'),
]);

export default server({
  name: 'sizes',
  tools: {
    text: sized(({ size }) => text(size)),
    rows: sized(({ size }) => ({ rows: Array.from({ length: size / 70 }, (_, id) => row(id)) })),
    save: tool({
      description: 'Takes a text.',
      effect: 'write',
      input: z.object({ text: z.string() }),
      run: ({ text }) => `${text.length} characters`,
    }),
    ...Object.fromEntries(fillers),
  },
  resources: {
    text: resource({ uri: 'text://{size}', description: 'A text.', read: ({ size }) => text(+size) }),
  },
  prompts: {
    text: prompt({
      description: 'A text.',
      input: z.object({ size: z.number() }),
      run: ({ size }) => text(size),
    }),
  },
});
