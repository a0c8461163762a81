// Background tools for the tests that run real processes. Each run leaves a line in $MILL/runs.
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { server, tool, z } from 'mcpwright';

const mark = (line) => appendFileSync(join(process.env.MILL, 'runs'), `${line}\n`);

/** Runs until the file $MILL/done is there. */
const grinding = (idempotent) =>
  tool({
    description: 'Grind a sack.',
    effect: 'write',
    idempotent,
    background: true,
    input: z.object({ sack: z.string() }),
    async run({ sack }, { signal, progress }) {
      mark(`start ${sack}`);
      signal.addEventListener('abort', () => mark(`stop ${sack}`));
      progress(1, 2, 'Grinding');
      while (!existsSync(join(process.env.MILL, 'done'))) await sleep(20, undefined, { signal });
      return `Ground ${sack} in ${process.pid}.`;
    },
  });

const choose = tool({
  description: 'Ask how fine.',
  effect: 'read',
  background: true,
  run: async (_, { ask }) =>
    `Set to ${(await ask('How fine?', z.object({ grade: z.string() }))).content.grade}.`,
});

export default server({
  name: process.env.MILL_NAME ?? 'mill',
  tools: { regrind: grinding(true), grind: grinding(false), choose },
});
