import { type Context, type ToolDefinition, type ToolOptions, tool } from '../../author/index.ts';
import type { Arguments } from '../../author/tool.ts';
import { ToolError } from '../../core/errors.ts';
import { digest } from '../../core/json.ts';
import type { Schema } from '../../core/schema.ts';
import { explainingFileErrors } from './file-errors.ts';

/** Called just before acting, with what now needs approval. Throws if nobody was asked for this call. */
export type Permit = (reason: string | false) => void;

interface JudgedOptions<I extends Schema, O extends Schema | undefined>
  extends Omit<ToolOptions<I, O>, 'run' | 'needsApproval'> {
  needsApproval(args: Arguments<I>, context: Context): Promise<string | false>;
  run(
    args: Arguments<I>,
    context: Context,
    permit: Permit,
  ): Promise<Awaited<ReturnType<ToolOptions<I, O>['run']>>>;
}

const MAX_WAITING = 10_000;
/** Longer text is a file's content, on which no verdict depends. */
const JUDGED_LENGTH = 20_000;
const shortened = (value: unknown): unknown =>
  typeof value === 'string' ? value.slice(0, JUDGED_LENGTH) : value;

/**
 * A tool that needs approval only sometimes. Files can change between the verdict and the call, so it is
 * kept.
 */
export function judgedTool<I extends Schema, O extends Schema | undefined = undefined>(
  options: JudgedOptions<I, O>,
): ToolDefinition {
  /** How many calls of each kind were let through unasked and have yet to start. */
  const unasked = new Map<string, number>();
  const keyOf = (args: unknown, { caller }: Context): string =>
    digest([caller.id, Object.entries(args as object).map(([name, value]) => [name, shortened(value)])]);

  return tool<I, O>({
    ...options,
    async needsApproval(args, context) {
      const reason = await explainingFileErrors(() => options.needsApproval(args, context));
      if (reason) return reason;
      const key = keyOf(args, context);
      unasked.set(key, (unasked.get(key) ?? 0) + 1);
      // Calls that a later guard refused never start.
      if (unasked.size > MAX_WAITING) unasked.delete(unasked.keys().next().value as string);
      return false;
    },
    run(args, context) {
      const key = keyOf(args, context);
      const count = unasked.get(key) ?? 0;
      if (count > 1) unasked.set(key, count - 1);
      else unasked.delete(key);
      const permit: Permit = (reason) => {
        if (!reason || count === 0) return;
        throw new ToolError(
          `Things changed after this call was checked, and it now needs approval. ${reason}`,
          {
            hint: 'Nothing was done. Make the same call again.',
            code: 'changed',
          },
        );
      };
      return explainingFileErrors(() => options.run(args, context, permit)) as ReturnType<
        ToolOptions<I, O>['run']
      >;
    },
  });
}
