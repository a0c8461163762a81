import { type Server, server, type ToolDefinition, z } from '../../author/index.ts';
import type { Arguments } from '../../author/tool.ts';
import type { Schema } from '../../core/schema.ts';
import { VERSION } from '../../core/version.ts';
import type { Builtin } from '../builtin.ts';
import { judgedTool } from '../project/judged.ts';
import { readingTool } from '../project/reading-tool.ts';
import { type ProjectSettings, projectSettings, type Surroundings } from '../project/settings.ts';
import { Site } from '../project/site.ts';
import type { Repository } from './repository.ts';
import type { GitChange } from './run-change.ts';

export type GitOptions = ProjectSettings;

const ref = z.string().trim().max(1000);
const path = z.string().optional().describe('Only this file or folder.');
const offset = z.number().int().min(0).max(1e9).default(0).describe('How many lines to skip.');
const stat = z
  .boolean()
  .default(false)
  .describe('Only the added and removed lines of each file, as numbers.');

const history = () => import('./history.ts');
const changes = () => import('./changes.ts');

/** The history and the changes of the repository that the project is in. */
export function git(options: GitOptions = {}, host: Surroundings = {}): Server {
  const site = new Site(options, host);
  const open = async (signal: AbortSignal): Promise<Repository> =>
    (await import('./repository.ts')).Repository.open(await site.project(), signal);

  const reading = <I extends Schema>(
    description: string,
    input: I,
    run: (repository: Repository, args: Arguments<I>) => Promise<string>,
  ): ToolDefinition => readingTool(description, input, async (args, signal) => run(await open(signal), args));

  const changing = <I extends Schema>(
    description: string,
    input: I,
    plan: (repository: Repository, args: Arguments<I>) => Promise<GitChange>,
  ): ToolDefinition =>
    judgedTool({
      description,
      input,
      effect: 'write',
      // Hooks often run a test suite.
      timeout: '10m',
      async needsApproval(args, { signal }) {
        const { reasonToAsk } = await import('./run-change.ts');
        return reasonToAsk(site, await plan(await open(signal), args));
      },
      async run(args, { signal }, permit) {
        const [repository, { applyChange }] = await Promise.all([open(signal), import('./run-change.ts')]);
        return applyChange(repository, () => plan(repository, args), permit);
      },
    });

  const tools = {
    git_status: reading(
      'Show the branch, and the staged, unstaged and untracked files.',
      z.object({ offset }),
      async (repository, args) => (await import('./status.ts')).status(repository, args),
    ),
    git_diff: reading(
      'Show the unstaged changes, the staged ones, or those since a commit.',
      z.object({
        staged: z.boolean().default(false).describe('Show what would be committed.'),
        ref: ref
          .optional()
          .describe('Compare with this commit or branch, or give a range such as main...HEAD.'),
        path,
        stat,
        offset,
      }),
      async (repository, args) => (await history()).diff(repository, args),
    ),
    git_log: reading(
      'List commits, newest first.',
      z.object({
        ref: ref.optional().describe('A branch, a commit or a range such as main..HEAD.'),
        path,
        limit: z.number().int().min(1).max(500).default(20),
        offset,
      }),
      async (repository, args) => (await history()).log(repository, args),
    ),
    git_show: reading(
      'Show a commit with its diff, or a file as it was in a commit.',
      z.object({
        ref: ref.min(1).describe('A commit, branch or tag, or one with a file: HEAD~2:src/main.py.'),
        path,
        stat,
        offset,
      }),
      async (repository, args) => (await history()).show(repository, args),
    ),
    git_blame: reading(
      'Show the commit, date and author that last changed each line of a file.',
      z.object({
        path: z.string().min(1),
        ref: ref.optional().describe('The file as it was in this commit.'),
        offset: z.number().int().min(1).max(1e9).default(1).describe('The first line, from 1.'),
        limit: z.number().int().min(1).max(2000).default(200),
      }),
      async (repository, args) => (await history()).blame(repository, args),
    ),
    git_branches: reading(
      'List local and remote branches. A star marks the current one.',
      z.object({ offset }),
      async (repository, args) => (await import('./status.ts')).branches(repository, args),
    ),
    git_add: changing(
      'Stage new, changed and deleted files. Protected files are skipped.',
      z.object({
        paths: z
          .array(z.string().min(1))
          .min(1)
          .max(500)
          .describe('Files, folders or globs; ["."] is everything.'),
      }),
      async (repository, args) => (await changes()).planAdd(repository, args),
    ),
    git_commit: changing(
      "Commit what is staged. The repository's hooks run in a sandbox.",
      z.object({ message: z.string().trim().min(1).max(100_000) }),
      async (repository, args) => (await changes()).planCommit(repository, args),
    ),
    git_switch: changing(
      'Switch to a branch, or make one. Uncommitted changes are never discarded.',
      z.object({
        branch: ref.min(1),
        create: z.boolean().default(false).describe('Make the branch first.'),
        startPoint: ref.optional().describe('Where a new branch starts; HEAD by default.'),
      }),
      async (repository, args) => (await changes()).planSwitch(repository, args),
    ),
  };
  return server({ name: 'git', version: VERSION, tools, close: () => site.close() });
}

export const builtin: Builtin<GitOptions> = { settings: projectSettings, create: git };
