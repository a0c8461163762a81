import type { Tool } from '@modelcontextprotocol/server';
import { ExplainedError, RequestError, ToolError } from '../../core/errors.ts';
import { holdsMask } from '../../core/mask.ts';
import { done, fail } from '../../core/outcomes.ts';
import { hidePaths } from '../../core/paths.ts';
import type { JsonSchema } from '../../core/schema.ts';
import { secretsInEnvironment } from '../../core/secrets.ts';
import type { AnyCall, Call, Destination, Method, Middleware, Outcome, Result } from '../../core/service.ts';
import { schemaForMasked } from './output-schema.ts';
import type { Redactor } from './redactor.ts';
import { each, ResultMasker } from './results.ts';
import { inTurns, type Steps } from './steps.ts';

export { holdsMask };

interface RedactionOptions {
  redactor: Redactor;
  /** Whether personal data is masked as well as secrets. By default it is not. */
  maskPersonalData?(destination: Destination): boolean;
}

/**
 * Masks all that leaves the service, and refuses a call that would write a mask back.
 * It stands inside the output cap, so that no secret is cut in two before it is seen, and outside
 * approval, whose questions it masks and which should not ask about a call that will be refused.
 */
export function redaction({ redactor, maskPersonalData = () => false }: RedactionOptions): Middleware {
  // By now the user's modules have loaded, and any .env of their own with them.
  for (const secret of secretsInEnvironment()) redactor.addSecret(secret);
  const secrets = new ResultMasker(redactor, false);
  const everything = new ResultMasker(redactor, true);
  const maskerFor = (destination: Destination): ResultMasker =>
    maskPersonalData(destination) ? everything : secrets;
  const listed = new WeakMap<Tool, { tool: Tool; masker: ResultMasker; revision: number }>();

  function* maskTool(given: Tool, masker: ResultMasker): Steps<Tool> {
    const { revision } = redactor;
    const known = listed.get(given);
    if (known?.masker === masker && known.revision === revision) return known.tool;
    const schema = given.outputSchema as JsonSchema | undefined;
    const outputSchema = schema && schemaForMasked(schema, redactor, masker.options);
    const tool = yield* secrets.value((outputSchema ? { ...given, outputSchema } : given) as Tool);
    listed.set(given, { tool, masker, revision });
    return tool;
  }

  return (inner) => {
    async function maskTools(call: AnyCall, tools: Tool[]): Promise<Tool[]> {
      const maskers = new Map<Tool, ResultMasker>();
      for (const tool of tools) {
        if (!tool.outputSchema) continue;
        const destination = await inner.locate({
          ...call,
          method: 'tools/call',
          params: { name: tool.name },
        });
        maskers.set(tool, maskerFor(destination));
      }
      return inTurns(each(tools, (tool) => maskTool(tool, maskers.get(tool) ?? secrets)));
    }

    /** A cursor is the server's own, and must come back as it was. */
    async function maskList(call: AnyCall, list: Result<'tools/list'>): Promise<Result<Method>> {
      const { nextCursor, tools, ...rest } = list;
      return {
        ...(await inTurns(secrets.value(rest))),
        ...(tools && { tools: await maskTools(call, tools) }),
        ...(nextCursor !== undefined && { nextCursor }),
      } as Result<Method>;
    }

    async function handle(call: AnyCall): Promise<Outcome<Method>> {
      const isList = call.method.endsWith('/list');
      let masker = secrets;
      try {
        if (!isList) {
          const found = inner.locate(call);
          const destination = found instanceof Promise ? await found : found;
          if (destination.tool && destination.tool.effect !== 'read' && writesMask(call)) {
            return fail(call.method, maskRefusal());
          }
          masker = maskerFor(destination);
        }
        const { options } = masker;
        const outcome = await inner.handle<Method>({
          ...call,
          progress: (update) =>
            call.progress(
              update.message ? { ...update, message: redactor.text(update.message, options) } : update,
            ),
          log: (entry) => call.log(redactor.json(entry, { personalData: options.personalData })),
        });
        if (outcome.kind === 'input') {
          const requests = { ...outcome.requests };
          for (const [key, request] of Object.entries(requests)) {
            requests[key] = await inTurns(masker.question(request));
          }
          return { ...outcome, requests };
        }
        const result = isList
          ? maskList(call, outcome.result as Result<'tools/list'>)
          : inTurns(maskResult(call.method, outcome.result, masker));
        return done(result instanceof Promise ? await result : result);
      } catch (error) {
        throw maskError(error, redactor, masker.options.personalData);
      }
    }

    const { instructions } = inner.info;
    const masked = instructions && redactor.text(instructions, secrets.options);
    return {
      ...inner,
      info: masked === instructions ? inner.info : { ...inner.info, instructions: masked },
      handle: <M extends Method>(call: Call<M>) => handle(call as AnyCall) as Promise<Outcome<M>>,
    };
  };
}

function maskResult(method: Method, result: Result<Method>, masker: ResultMasker): Steps<Result<Method>> {
  if (method === 'tools/call') return masker.tool(result as Result<typeof method>);
  if (method === 'resources/read') return masker.resource(result as Result<typeof method>);
  if (method === 'prompts/get') return masker.prompt(result as Result<typeof method>);
  return masker.value(result);
}

/** Any other error is a fault, whose text goes only to the log. */
function maskError(error: unknown, redactor: Redactor, personalData: boolean | undefined): unknown {
  if (!(error instanceof ExplainedError)) return error;
  const given = { message: error.message, hint: error.hint, data: Reflect.get(error, 'data') as unknown };
  const masked = redactor.json(given, { personalData });
  if (masked === given) return error;
  const { message, hint, data } = masked;
  if (error instanceof RequestError) return new RequestError(message, { hint, data, code: error.code });
  if (error instanceof ToolError)
    return new ToolError(message, { hint, code: error.code, retryable: error.retryable });
  return new ToolError(hidePaths(hint ? `${message} ${hint}` : message));
}

/** A form's default may have been masked, and come back as its answer. */
function writesMask({ params, answers }: AnyCall): boolean {
  return holdsMask(JSON.stringify([Reflect.get(params, 'arguments'), answers]));
}

function maskRefusal(): ToolError {
  return new ToolError(
    'Nothing was changed: the call holds a mask ("[masked …]"), which would be written in place of the real value.',
    {
      hint: 'Leave the masked part out and change only what is around it, or ask the user to make this change.',
      code: 'masked_value',
    },
  );
}
