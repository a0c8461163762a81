import { type Context, type ToolDefinition, z } from '../../author/index.ts';
import type { Arguments } from '../../author/tool.ts';
import type { Schema } from '../../core/schema.ts';
import { judgedTool } from '../project/judged.ts';
import { readingTool } from '../project/reading-tool.ts';
import type { Site } from '../project/site.ts';
import type { Desk, Plan } from './changes.ts';

const path = z.string().min(1).describe('Relative to the workspace root.');
const folder = z.string().default('.').describe('The folder; the root by default.');
const encoding = z.string().max(40).optional().describe('Only for text that is not UTF-8, such as gb18030.');
const flag = (description: string) => z.boolean().default(false).describe(description);
const count = (usual: number, most: number) => z.number().int().min(1).max(most).default(usual);
const skip = z.number().int().min(0).default(0).describe('How many to skip.');
const glob = z.string().min(1).max(500);

export function readingTools(site: Site): Record<string, ToolDefinition> {
  return {
    read_file: readingTool(
      'Read a file. Long text comes in pages, each ending with a note in brackets. Images come as images, other binaries as base64.',
      z.object({
        path,
        offset: z.number().int().default(1).describe('The first line, from 1. -50 gives the last 50 lines.'),
        limit: count(2000, 1_000_000).describe('The most lines to give.'),
        column: z
          .number()
          .int()
          .min(0)
          .default(0)
          .describe('Characters to skip in a line longer than a page.'),
        encoding,
      }),
      async (args, signal) => (await import('./read.ts')).readFile(await site.project(), args, signal),
    ),
    list_directory: readingTool(
      'List what is in one folder, ignored files included. Folders end with a slash.',
      z.object({ path: folder, offset: skip, limit: count(500, 2000) }),
      async (args) => (await import('./listing.ts')).listDirectory(await site.project(), args),
    ),
    search_files: readingTool(
      'Search the content of files, leaving out what .gitignore does. Gives path:line:text.',
      z.object({
        pattern: z
          .string()
          .min(1)
          .max(4000)
          .regex(/^[^\n\0]*$/, 'Search for one line at a time')
          .describe('Literal text, in any letter case.'),
        file_pattern: z
          .string()
          .max(500)
          .optional()
          .describe('Only files that match this glob, such as *.py.'),
        path: folder.describe('The folder or file; the root by default.'),
        regex: flag('The pattern is a regular expression.'),
        caseSensitive: flag('Letter case counts.'),
        context: z.number().int().min(0).max(20).default(0).describe('Lines to show around each match.'),
        limit: count(100, 1000).describe('The most matches to give.'),
        encoding,
      }),
      async (args, signal) => (await import('./search.ts')).searchFiles(await site.project(), args, signal),
    ),
    find_files: readingTool(
      'Find files by name at any depth, leaving out what .gitignore does.',
      z.object({
        pattern: glob.describe('A glob such as *.py or src/**/*.test.ts, or a part of a name.'),
        path: folder,
        offset: skip,
        limit: count(200, 2000),
      }),
      async (args, signal) => (await import('./listing.ts')).findFiles(await site.project(), args, signal),
    ),
  };
}

export function changingTools(openDesk: () => Promise<Desk>): Record<string, ToolDefinition> {
  const changing = <I extends Schema>(
    description: string,
    input: I,
    plan: (desk: Desk, args: Arguments<I>, context: Context) => Promise<Plan>,
  ): ToolDefinition =>
    judgedTool({
      description,
      input,
      effect: 'write',
      openWorld: false,
      async needsApproval(args, context) {
        const [desk, { judge }] = await Promise.all([openDesk(), import('./changes.ts')]);
        return judge(desk, await plan(desk, args, context));
      },
      async run(args, context, permit) {
        const [desk, { carryOut }] = await Promise.all([openDesk(), import('./changes.ts')]);
        return carryOut(desk, () => plan(desk, args, context), context, permit);
      },
    });
  const plans = () => import('./plans.ts');

  return {
    write_file: changing(
      'Create a text file with its parent folders, or replace all of one, keeping its encoding and line endings. To change a part, use edit_file.',
      z.object({ path, content: z.string(), encoding }),
      async (desk, args) => (await plans()).planWrite(desk, args),
    ),
    edit_file: changing(
      'Replace exact text in a file, and get the diff. The rest of the file stays byte for byte.',
      z.object({
        path,
        oldText: z.string().describe('Must match exactly once, unless replaceAll is set.'),
        newText: z.string(),
        replaceAll: flag('Replace every match.'),
        dryRun: flag('Only show the diff.'),
        encoding,
      }),
      async (desk, args) => (await plans()).planEdit(desk, args),
    ),
    move_file: changing(
      'Move or rename a file or a folder. It never overwrites.',
      z.object({ source: path, destination: path.describe('The whole new path.') }),
      async (desk, args) => (await plans()).planMove(desk, args),
    ),
    delete_file: changing(
      'Delete a file or a folder. undo brings it back.',
      z.object({ path, recursive: flag('Also delete all that is in a folder.') }),
      async (desk, args) => (await plans()).planDelete(desk, args),
    ),
    undo: changing(
      'Revert your latest write, edit, move or delete of the last seven days, unless the file has changed since. Call it again to go further back.',
      z.object({
        path: path.optional().describe('Revert the latest change to this path.'),
        id: z.string().max(40).optional().describe('Revert the change with this undo id.'),
      }),
      async (desk, args, { caller }) => {
        const { findChange, planUndo } = await import('./undo.ts');
        return planUndo(desk, await findChange(desk, args, caller.id));
      },
    ),
  };
}
