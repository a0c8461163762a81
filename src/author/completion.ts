import type { CompleteResult } from '@modelcontextprotocol/server';
import type { Context } from './context.ts';

/** Choices to filter by what was typed, or a function that finds them. `others` are the arguments so far. */
export type Completer =
  | readonly string[]
  | ((
      typed: string,
      context: Context,
      others: Record<string, string>,
    ) => readonly string[] | Promise<readonly string[]>);

/** The protocol's limit for one reply. */
const MAX_VALUES = 100;

export async function complete(
  completer: Completer | undefined,
  typed: string,
  context: Context,
  others: Record<string, string>,
): Promise<CompleteResult> {
  const values =
    typeof completer === 'function'
      ? await completer(typed, context, others)
      : (completer ?? []).filter((choice) => choice.toLowerCase().startsWith(typed.toLowerCase()));
  return {
    completion: {
      values: values.slice(0, MAX_VALUES),
      total: values.length,
      hasMore: values.length > MAX_VALUES,
    },
  };
}
