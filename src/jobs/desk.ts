import type { Tool } from '@modelcontextprotocol/server';
import { ToolError } from '../core/errors.ts';
import { type Jobs, TASKS_REQUIRED } from '../core/jobs.ts';
import { done, fail } from '../core/outcomes.ts';
import type { AnyCall, Call, Destination, Method, Middleware, Outcome, ToolInfo } from '../core/service.ts';
import { noSuchJob } from './replies.ts';
import { JOB_TOOLS } from './tools.ts';

// Outer layers cache by the identity of a definition, so each gets the same copy every time.
const listed = new WeakMap<Tool, Tool>();

/** A client would refuse "accepted" for not fitting the schema. The job's result is still checked against it. */
function withoutOutputSchema(tool: Tool): Tool {
  const { outputSchema: _, ...rest } = tool;
  if (!listed.has(tool)) listed.set(tool, rest);
  return listed.get(tool) as Tool;
}

/**
 * Serves `check_job`, `cancel_job` and the `tasks/*` requests. It stands outside permissions, since whoever started
 * a job may follow it, and outside redaction and the output cap, which the job's own run has been through.
 */
export function desk(jobs: Jobs): Middleware {
  return (inner) => {
    const isOpen = (): boolean => Boolean(inner.backgroundTools?.().length);

    async function list(call: Call<'tools/list'>): Promise<Outcome<'tools/list'>> {
      const outcome = await inner.handle(call);
      if (outcome.kind !== 'done') return outcome;
      const tools: Tool[] = [];
      let isWanted = outcome.result.nextCursor !== undefined;
      for (const tool of outcome.result.tools) {
        const background = await backgroundOf({ ...call, method: 'tools/call', params: { name: tool.name } });
        isWanted ||= background !== undefined;
        tools.push(background && !background.isRequired ? withoutOutputSchema(tool) : tool);
      }
      for (const [name, { definition }] of isWanted && !call.params.cursor ? JOB_TOOLS : []) {
        if (!tools.some((tool) => tool.name === name)) tools.push(definition);
      }
      return done<'tools/list'>({ ...outcome.result, tools });
    }

    /** A server that has just failed is none of ours, and its call reports why. */
    async function backgroundOf(call: Call<'tools/call'>): Promise<ToolInfo['background']> {
      try {
        return (await inner.locate(call)).tool?.background;
      } catch {
        return undefined;
      }
    }

    async function serve(call: Call<'tools/call'>, tool: ToolInfo): Promise<Outcome<'tools/call'>> {
      const { useTool } = await import('./use-tools.ts');
      const outcome = await useTool(jobs, tool, call).catch((error: unknown) => {
        if (error instanceof ToolError) return error;
        throw error;
      });
      if (outcome && !(outcome instanceof ToolError)) return outcome;
      // The server may have a tool of this name itself, as another mcpwright has.
      if ((await inner.locate(call)).tool) return inner.handle(call);
      return fail(call.method, outcome ?? noSuchJob());
    }

    /** Ahead of approval: nobody should be asked about a call that will be refused. */
    async function screen(call: Call<'tools/call'>): Promise<Outcome<'tools/call'>> {
      if (!(await backgroundOf(call))?.isRequired) return inner.handle(call);
      const message = `"${call.params.name}" runs only as a task, and this client lacks the tasks extension.`;
      const hint = 'Nothing was done. Tell the user; it works from a client that has the extension.';
      return fail(call.method, new ToolError(message, { hint, code: TASKS_REQUIRED }));
    }

    function handle(call: AnyCall): Promise<Outcome<Method>> {
      if (call.method === 'tools/list') return list(call);
      if (call.method !== 'tools/call' || call.job) return inner.handle<Method>(call);
      if (call.atDesk) return call.atDesk.answer();
      const tool = JOB_TOOLS.get(call.params.name);
      if (tool) return serve(call, tool);
      return call.client.jobs === 'tools' ? screen(call) : inner.handle(call);
    }

    async function locateOwn(call: AnyCall, tool: ToolInfo): Promise<Destination> {
      const found = await inner.locate(call);
      return found.tool ? found : { server: inner.info, tool };
    }

    return {
      ...inner,
      handle: <M extends Method>(call: Call<M>) =>
        isOpen() ? (handle(call as AnyCall) as Promise<Outcome<M>>) : inner.handle(call),
      locate(call) {
        if (call.method !== 'tools/call' || !isOpen()) return inner.locate(call);
        if (call.atDesk) return { server: inner.info, tool: call.atDesk.tool };
        const tool = JOB_TOOLS.get(call.params.name);
        return tool ? locateOwn(call, tool) : inner.locate(call);
      },
    };
  };
}
