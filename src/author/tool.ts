import type { CallToolResult, ContentBlock, Icon, Tool } from '@modelcontextprotocol/server';
import { type Duration, milliseconds } from '../core/duration.ts';
import { annotationsFor, EFFECTS } from '../core/effects.ts';
import { UsageError } from '../core/errors.ts';
import type { Policy } from '../core/policy.ts';
import type { InputOf, OutputOf, Schema } from '../core/schema.ts';
import type { Call, Effect, Outcome, ToolInfo } from '../core/service.ts';
import { admitJob, CallContext, type Context, runHandler } from './context.ts';
import { prepareInput } from './input.ts';
import { prepareOutput } from './output.ts';

export type Arguments<I> = I extends Schema ? OutputOf<I> : Record<string, never>;

type Returned<O> = O extends Schema
  ? InputOf<O> | { content: ContentBlock[]; structuredContent: InputOf<O> }
  : unknown;

/** The tool's own defaults, so that a timeout meant for ordinary calls does not end a job. */
const JOB_POLICY: Policy = { timeout: '1h', maxTimeout: '12h' };

export interface ToolOptions<I extends Schema | undefined, O extends Schema | undefined, P = undefined> {
  description: string;
  /** `read` changes nothing; `write` changes something, recoverably; `destroy` needs a person's approval. */
  effect: Effect;
  input?: I;
  output?: O;
  title?: string;
  icons?: Icon[];
  /** Running it twice does no more than running it once, so it may be retried. Reads always are. */
  idempotent?: boolean;
  /** Whether it reaches things outside a closed system, as a web search does. */
  openWorld?: boolean;
  timeout?: Duration;
  /** Answers "accepted" at once and runs as a job. `'required'` refuses clients without the tasks extension. */
  background?: boolean | 'required';
  /** Runs before "accepted", where it can still ask or refuse. `run` gets the JSON that it returns. */
  beforeJob?(args: Arguments<I>, context: Context): P | Promise<P>;
  /** Decides in place of `effect` whether one call needs approval. A string is the reason to show. */
  needsApproval?(args: Arguments<I>, context: Context): boolean | string | Promise<boolean | string>;
  /** Returns a string (text), a JSON value (structured content and text), or content blocks. */
  run(
    args: Arguments<I>,
    context: Context,
    prepared: NoInfer<P>,
  ): NoInfer<Returned<O> | Promise<Returned<O>>>;
}

/** A tool whose types have been checked, ready for `server({ tools })`. */
export interface ToolDefinition {
  readonly kind: 'tool';
  prepare(name: string, server: string): PreparedTool;
}

export interface PreparedTool {
  info: ToolInfo;
  call(call: Call<'tools/call'>): Promise<Outcome<'tools/call'>>;
}

export function tool<
  I extends Schema | undefined = undefined,
  O extends Schema | undefined = undefined,
  P = undefined,
>(options: ToolOptions<I, O, P>): ToolDefinition {
  return { kind: 'tool', prepare: (name, server) => prepareTool(options, name, server) };
}

function prepareTool<I extends Schema | undefined, O extends Schema | undefined, P>(
  options: ToolOptions<I, O, P>,
  name: string,
  server: string,
): PreparedTool {
  const owner = `tool "${name}"`;
  const { description, effect, title, icons, openWorld, timeout, needsApproval, background, beforeJob } =
    options;
  if (!EFFECTS.includes(effect)) {
    throw new UsageError(`The ${owner} needs an effect.`, {
      hint: "Add effect: 'read', 'write' or 'destroy'.",
    });
  }
  if (typeof options.run !== 'function') throw new UsageError(`The ${owner} needs a run function.`);
  if (![undefined, false, true, 'required'].includes(background) || (beforeJob && !background)) {
    throw new UsageError(`The ${owner} needs background: true or background: 'required' to run as a job.`);
  }
  const input = prepareInput(options.input, owner);
  const output = prepareOutput(options.output, owner);
  const idempotent = effect === 'read' || options.idempotent === true;
  const readArguments = (call: Call<'tools/call'>) =>
    input.read(call.params.arguments) as Arguments<I> | Promise<Arguments<I>>;
  const prepare = async (args: Arguments<I>, context: Context): Promise<P | undefined> =>
    beforeJob && context.ask.once('beforeJob', () => beforeJob(args, context));
  const ownTimeout = timeout === undefined ? undefined : { timeout: milliseconds(timeout) };

  const definition = {
    name,
    ...(title && { title }),
    description,
    inputSchema: input.published,
    ...(output.published && { outputSchema: output.published }),
    annotations: {
      ...annotationsFor(effect, idempotent),
      ...(openWorld !== undefined && { openWorldHint: openWorld }),
    },
    ...(icons && { icons }),
  } as Tool;

  return {
    info: {
      definition,
      effect,
      idempotent,
      policy: background ? { ...JOB_POLICY, ...ownTimeout } : ownTimeout,
      background: background
        ? {
            kind: `${server}/${name}`,
            isRequired: background === 'required',
            admit: (call) =>
              admitJob(call, server, async (context) => prepare(await readArguments(call), context)),
          }
        : undefined,
      // Arguments are read first in any case: nobody should be asked to approve a call that cannot run.
      needsApproval:
        needsApproval || effect === 'destroy'
          ? async (call) => {
              const args = await readArguments(call);
              return needsApproval ? needsApproval(args, new CallContext(call, server)) : true;
            }
          : undefined,
    },
    call: (call) =>
      runHandler(call, server, async (context): Promise<CallToolResult> => {
        const args = await readArguments(call);
        const prepared = call.job ? call.job.prepared : beforeJob && (await prepare(args, context));
        return output.write(await options.run(args, context, prepared as P));
      }),
  };
}
