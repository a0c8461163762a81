// A server that speaks 2026-07-28. desk-2025.mjs offers the same things.
import { setTimeout as sleep } from 'node:timers/promises';
import { prompt, resource, serve, server, tool, z } from '../../../dist/index.js';

export function createDesk() {
  const waits = { started: 0, cancelled: 0 };
  const read = (run, input) => tool({ description: 'A tool.', effect: 'read', input, run });
  const askName = async (message, { ask }) =>
    (await ask(message, z.object({ name: z.string() }))).content?.name;

  const desk = server({
    name: 'desk',
    instructions: 'Be brief.',
    tools: {
      echo: read(({ text }) => text, z.object({ text: z.string() })),
      greet: read(
        async ({ topic }, context) => `${topic}: ${await askName(topic, context)}`,
        z.object({ topic: z.string() }),
      ),
      shred: tool({
        description: 'Asks twice.',
        effect: 'destroy',
        run: async (_, context) => `${await askName('Who?', context)}, ${await askName('Witness?', context)}`,
      }),
      consult: read(async (_, { ask }) => (await ask.model('Advice?')).text),
      folders: read(async (_, { ask }) => (await ask.roots()).map(({ uri }) => uri).join()),
      abilities: read((_, { can }) =>
        Object.keys(can)
          .filter((ability) => can[ability])
          .join(),
      ),
      work: read(async (_, { log, progress }) => {
        log.info('Working');
        progress(1, 2);
        await sleep(20);
        return 'Done';
      }),
      wait: read((_, { signal }) => {
        waits.started++;
        return sleep(60_000, '', { signal }).finally(() => waits.cancelled++);
      }),
      waits: read(() => `${waits.started} started, ${waits.cancelled} cancelled`),
      touch: read(() => {
        desk.changed('desk://memo');
        desk.add({ tools: { extra: read(() => 'New') } });
        return 'Touched';
      }),
    },
    resources: {
      memo: resource({ uri: 'desk://memo', description: 'A memo.', read: () => 'The memo' }),
      notes: resource({
        uri: 'desk://notes/{id}',
        description: 'A note.',
        complete: { id: ['7'] },
        read: ({ id }) => `Note ${id}`,
      }),
    },
    prompts: {
      brief: prompt({
        description: 'A brief.',
        input: z.object({ tone: z.enum(['dry']) }),
        run: ({ tone }) => `Be ${tone}`,
      }),
    },
  });
  return desk;
}

if (process.argv[2] === 'stdio')
  await serve(createDesk(), { approveAll: true, store: ':memory:', logLevel: 'silent' });
