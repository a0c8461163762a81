import { type ToolDefinition, tool } from '../../author/index.ts';
import type { Arguments } from '../../author/tool.ts';
import type { Schema } from '../../core/schema.ts';
import { explainingFileErrors } from './file-errors.ts';

/** A tool that only looks at the project. */
export function readingTool<I extends Schema>(
  description: string,
  input: I,
  run: (args: Arguments<I>, signal: AbortSignal) => Promise<unknown>,
): ToolDefinition {
  return tool({
    description,
    input,
    effect: 'read',
    openWorld: false,
    run: (args, { signal }) => explainingFileErrors(() => run(args, signal)),
  });
}
