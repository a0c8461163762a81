import { type Server, server, z } from '../../author/index.ts';
import { VERSION } from '../../core/version.ts';
import type { Builtin } from '../builtin.ts';
import { projectSettings, type Surroundings } from '../project/settings.ts';
import { Site } from '../project/site.ts';
import type { Desk } from './changes.ts';
import { commandTool } from './command-tool.ts';
import { changingTools, readingTools } from './file-tools.ts';
import { plainArgv } from './plain-argv.ts';
import { prompts } from './prompts.ts';
import { resources } from './resources.ts';
import { fileUri } from './uri.ts';

const DEFAULT_JOURNAL_MIB = 1024;

const settings = projectSettings.extend({
  allowCommands: z
    .array(
      z
        .string()
        .refine(
          plainArgv,
          'Write a program and its first arguments, such as "npm test", with no shell syntax or wildcards',
        ),
    )
    .optional()
    .describe('Commands that run in the sandbox without approval, by their first words.'),
  journalMiB: z
    .number()
    .positive()
    .optional()
    .describe(`The most that undo keeps; ${DEFAULT_JOURNAL_MIB} by default.`),
});

export type WorkspaceOptions = z.output<typeof settings>;

/** Reads, searches and changes the files of one project, and runs its commands in a sandbox. */
export function workspace(options: WorkspaceOptions = {}, host: Surroundings = {}): Server {
  const site = new Site(options, host);
  let desk: Promise<Desk> | undefined;

  function openDesk(): Promise<Desk> {
    desk ??= Promise.all([site.project(), import('./journal.ts')]).then(([project, { Journal }]) => ({
      project,
      journal: new Journal(project, options.journalMiB ?? DEFAULT_JOURNAL_MIB),
      announce(path, isListed) {
        service.changed(fileUri(path));
        if (isListed) service.listChanged('resources');
      },
    }));
    return desk;
  }

  const service = server({
    name: 'workspace',
    version: VERSION,
    instructions:
      'Paths are relative to the workspace root. Secrets such as .env and keys are protected: do not try to reach them in another way.',
    tools: {
      ...readingTools(site),
      ...changingTools(openDesk),
      run_command: commandTool(site, options.allowCommands ?? []),
    },
    resources: resources(site),
    prompts: prompts(site),
    close: () => site.close(),
  });
  return service;
}

export const builtin: Builtin<WorkspaceOptions> = { settings, create: workspace };
