import { prompt, resource, type Server, server, ToolError, z } from '../../author/index.ts';
import { VERSION } from '../../core/version.ts';
import type { Builtin } from '../builtin.ts';

const figures = () => import('./figures.ts');

export interface SystemOptions {
  /** The disk figures are for the volume that holds this folder. By default the current one. */
  folder?: string | undefined;
}

export function system({ folder = '.' }: SystemOptions = {}): Server {
  const readers = new Map<string, (signal: AbortSignal) => Promise<object>>([
    ['cpu', async (signal) => (await figures()).cpuStats(signal)],
    ['memory', async () => (await figures()).memoryStats()],
    ['disk', async () => (await figures()).diskStats(folder)],
  ]);
  const types = [...readers.keys()];
  const mimeType = 'application/json';

  const info = resource({
    uri: 'system://info',
    description: "This machine's operating system, processor, memory, uptime and time zone.",
    mimeType,
    read: async () => (await figures()).systemInfo(),
  });

  const stats = resource({
    uri: 'system://stats/{type}',
    description: 'Current use of the cpu, memory or disk.',
    mimeType,
    complete: { type: types },
    list: () => types.map((type) => ({ uri: `system://stats/${type}`, name: `${type} stats`, mimeType })),
    read({ type }, { signal }) {
      const read = readers.get(type.toLowerCase());
      if (!read) throw new ToolError(`There are no "${type}" stats.`, { hint: `Use ${types.join(', ')}.` });
      return read(signal);
    },
  });

  const projectStatus = prompt({
    description: 'Write a status report on a project, with current figures of the machine that it runs on.',
    input: z.object({ project: z.string().trim().min(1).max(200).describe("The project's name.") }),
    async run({ project }, { signal }) {
      const lines = await Promise.all(
        [...readers].map(async ([type, read]) => `${type}: ${JSON.stringify(await read(signal))}`),
      );
      return [
        `Write a status report on the project ${JSON.stringify(project)}: progress, open work, risks and next steps.`,
        'Take the facts from the tools that you have, such as git history, files and todos, and say what you could not find out.',
        'Mention the machine only where a figure needs attention.',
        '',
        `The machine at ${new Date().toISOString()}:`,
        `system: ${JSON.stringify((await figures()).systemInfo())}`,
        ...lines,
      ].join('\n');
    },
  });

  return server({
    name: 'system',
    version: VERSION,
    resources: { info, stats },
    prompts: { 'project-status': projectStatus },
  });
}

export const builtin: Builtin = {
  settings: z.object({}),
  create: (_settings, host) => system({ folder: host.root ?? host.folder }),
};
