import { type ToolDefinition, z } from '../../author/index.ts';
import { judgedTool } from '../project/judged.ts';
import type { Site } from '../project/site.ts';
import { isAllowed } from './plain-argv.ts';

const MAX_SECONDS = 3600;
const MAX_COMMAND_LENGTH = 16_000;

export function commandTool(site: Site, allowCommands: string[]): ToolDefinition {
  async function needsApproval({ command }: { command: string }): Promise<string | false> {
    const lacking = await (await site.sandbox()).lacking();
    if (lacking) return `This command is not sandboxed (${lacking}). It can do anything that you can.`;
    if (isAllowed(command, allowCommands)) return false;
    return 'This command runs in the sandbox. It can change or delete files in the workspace, and undo cannot revert that.';
  }
  const allowed =
    allowCommands.length > 0
      ? `, unless it is one plain command that starts with: ${allowCommands.join('; ')}`
      : '';

  return judgedTool({
    description: `Run a ${process.platform === 'win32' ? 'cmd.exe' : 'shell'} command in the workspace root and wait for it to end. It needs the user's approval${allowed}. Prefer the file and git tools where they do the job.`,
    effect: 'destroy',
    // The command's own timeout comes first.
    timeout: (MAX_SECONDS + 60) * 1000,
    input: z.object({
      command: z
        .string()
        .trim()
        .min(1)
        .max(MAX_COMMAND_LENGTH)
        .refine((text) => !text.includes('\0'), 'It holds a NUL character')
        .refine(
          (text) => process.platform !== 'win32' || !text.includes('\n'),
          'cmd.exe would run only the first line. Join the lines with &&, or write a script and run that',
        ),
      timeout: z.number().positive().max(MAX_SECONDS).default(30).describe('In seconds.'),
    }),
    output: z.object({
      stdout: z.string(),
      stderr: z.string(),
      exitCode: z.number(),
      timedOut: z.boolean(),
      sandboxed: z.boolean(),
      notes: z.array(z.string()),
    }),
    needsApproval,
    async run(args, context, permit) {
      const { describeResult, runCommand } = await import('./command.ts');
      permit(await needsApproval(args));
      const result = await runCommand(await site.project(), await site.sandbox(), args, context);
      const content = [{ type: 'text' as const, text: describeResult(result) }];
      return { content, structuredContent: result, ...(result.timedOut && { isError: true }) };
    },
  });
}
