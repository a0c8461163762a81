import type { ContentBlock } from '@modelcontextprotocol/server';
import { ChangeHub } from '../../core/changes.ts';
import { messageOf, RequestError, ToolError } from '../../core/errors.ts';
import { JOB_RETENTION_MS } from '../../core/jobs.ts';
import type { Log } from '../../core/log.ts';
import { done, fail } from '../../core/outcomes.ts';
import { PAGER_NAME } from '../../core/paging.ts';
import type { AnyCall, Call, Destination, Method, Middleware, Outcome } from '../../core/service.ts';
import type { Store } from '../../store/store.ts';
import { type Cuttable, cut, fits, SHAPES, type Shape } from './cut.ts';
import { PAGER, pageResult, withRoomForNote } from './pager.ts';
import { type Place, shelve, takePage } from './shelf.ts';
import { shrink } from './shrink.ts';

interface OutputCapOptions {
  store: Store;
  log: Log;
  /** At least 500, or `false` for no cap. By default 20,000. */
  maxTokens?(destination: Destination): number | false;
}

const MIN_TOKENS = 500;
const MAX_ERROR_TOKENS = 4000;
/** In a list this long, one more small tool is not felt. */
const LONG_LIST = 10;

/**
 * Cuts long results, and serves the rest through the tool `read_more`.
 * It stands outside redaction, so that it cuts and keeps only masked text, and outside permissions,
 * since a caller who was given the first page may have the others. Audit and the rate limit go outside it.
 */
export function outputCap({ store, log, maxTokens = () => 20_000 }: OutputCapOptions): Middleware {
  return (inner) => {
    const changes = new ChangeHub();
    // For all callers at once, since the protocol does not let a list differ from connection to connection.
    let hasCut = false;

    async function keep(
      { caller, job }: AnyCall,
      pages: Iterable<ContentBlock[]>,
    ): Promise<Place | undefined> {
      try {
        const place = await shelve(store, caller.id, pages, job && JOB_RETENTION_MS);
        if (!hasCut) changes.publish({ list: 'tools' });
        hasCut = true;
        return place;
      } catch (error) {
        log.warn('The rest of a long result could not be kept', { reason: messageOf(error) });
        return undefined;
      }
    }

    async function capped(call: AnyCall, shape: Shape<Cuttable>, result: Cuttable): Promise<Outcome<Method>> {
      const destination = await inner.locate(call);
      const tokens = maxTokens(destination);
      if (tokens === false || fits(shape, result, tokens)) return done(result);
      return done(
        await cut(shape, result, {
          tokens,
          tool: destination.tool,
          keep: (pages) => keep(call, pages),
        }),
      );
    }

    async function list(call: Call<'tools/list'>): Promise<Outcome<'tools/list'>> {
      const outcome = await inner.handle(call);
      if (outcome.kind !== 'done') return outcome;
      const tools = outcome.result.tools.map(withRoomForNote);
      // A job's result may have been cut by another process.
      const isWanted = hasCut || inner.backgroundTools?.().length || tools.length >= LONG_LIST;
      if (isWanted && !call.params.cursor && !tools.some(({ name }) => name === PAGER_NAME)) {
        tools.push(PAGER.definition);
      }
      return done<'tools/list'>({ ...outcome.result, tools });
    }

    async function readMore(call: Call<'tools/call'>): Promise<Outcome<Method>> {
      const page = await takePage(store, call.caller.id, call.params.arguments?.cursor);
      if (page) return done(pageResult(page));
      // The server may have a tool of this name itself, as another mcpwright has.
      if ((await inner.locate(call)).tool) return run(call);
      const hint =
        'Give the cursor exactly as the result did. Pages are kept for an hour; after that, make the first call again.';
      return fail(
        call.method,
        new ToolError('There is no page at this cursor.', { hint, code: 'not_found' }),
      );
    }

    function run(call: AnyCall): Promise<Outcome<Method>> {
      const shape = SHAPES[call.method];
      if (!shape) return inner.handle<Method>(call);
      return inner.handle<Method>(call).then((outcome) => {
        if (outcome.kind !== 'done' || fits(shape, outcome.result as Cuttable, MIN_TOKENS)) return outcome;
        return capped(call, shape, outcome.result as Cuttable);
      }, throwCut);
    }

    function handle(call: AnyCall): Promise<Outcome<Method>> {
      if (call.method === 'tools/list') return list(call);
      return isForPager(call) ? readMore(call as Call<'tools/call'>) : run(call);
    }

    async function locatePager(call: AnyCall): Promise<Destination> {
      const found = await inner.locate(call);
      return found.tool ? found : { server: inner.info, tool: PAGER };
    }

    return {
      ...inner,
      handle: <M extends Method>(call: Call<M>) => handle(call as AnyCall) as Promise<Outcome<M>>,
      locate: (call) => (isForPager(call) ? locatePager(call) : inner.locate(call)),
      watch(filter, signal) {
        const queue = changes.watch(filter, signal);
        const passOn = async (): Promise<void> => {
          for await (const change of inner.watch(filter, signal)) queue.push(change);
        };
        passOn().catch((error: unknown) => log.warn('Changes are no longer reported', { error }));
        return queue;
      },
    };
  };
}

/** Another server's error may quote a whole document, and hosts show it to the model. */
function throwCut(error: unknown): never {
  if (!(error instanceof RequestError)) throw error;
  const message = shrink(error.message, MAX_ERROR_TOKENS) as string;
  const data = shrink(error.data, MAX_ERROR_TOKENS);
  if (message === error.message && data === error.data) throw error;
  throw new RequestError(message, { hint: error.hint, code: error.code, data });
}

function isForPager(call: AnyCall): boolean {
  return call.method === 'tools/call' && call.params.name === PAGER_NAME;
}
