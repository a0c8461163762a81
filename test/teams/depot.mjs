// A server for replicas. Each act is a line in the file that DEPOT_JOURNAL names, if it does.
import { appendFileSync } from 'node:fs';
import { resource, server, tool, z } from 'mcpwright';

function act(line) {
  if (process.env.DEPOT_JOURNAL) appendFileSync(process.env.DEPOT_JOURNAL, `${line}\n`);
  return line;
}

const input = z.object({ what: z.string() });

const depot = server({
  name: 'depot',
  tools: {
    where: tool({ description: 'Names the replica.', effect: 'read', run: () => String(process.pid) }),
    peek: tool({ description: 'Looks.', effect: 'read', run: () => 'seen' }),
    ship: tool({ description: 'Ships.', effect: 'write', input, run: ({ what }) => act(`ship ${what}`) }),
    scrap: tool({
      description: 'Scraps.',
      effect: 'destroy',
      input,
      run: ({ what }) => act(`scrap ${what}`),
    }),
    tick: tool({
      description: 'Counts its calls.',
      effect: 'write',
      run: async (_, { state }) => String(await state.update('calls', (calls = 0) => calls + 1)),
    }),
    restock: tool({
      description: "Changes the caller's shelf, then everyone's list.",
      effect: 'write',
      run(_, { caller }) {
        depot.changed('depot://shelf', caller);
        depot.listChanged('prompts');
      },
    }),
  },
  resources: { shelf: resource({ uri: 'depot://shelf', description: 'A shelf.', read: () => 'tea' }) },
});

export default depot;
