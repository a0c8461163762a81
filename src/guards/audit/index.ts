import { messageOf, ToolError } from '../../core/errors.ts';
import { InFlight } from '../../core/in-flight.ts';
import { fail } from '../../core/outcomes.ts';
import type { AnyCall, Call, Destination, Method, Middleware, Outcome } from '../../core/service.ts';
import type { Redactor } from '../redaction/redactor.ts';
import { inTurns } from '../redaction/steps.ts';
import { ARGUMENT_MASKING, boundedJson, type Ending, endingOf, endingOfError, storable } from './describe.ts';
import { MAX_LABEL_LENGTH, MAX_RESULT_LENGTH } from './table.ts';
import { AuditWriter, type Entry, type WriterOptions } from './writer.ts';

interface AuditOptions extends WriterOptions {
  redactor: Redactor;
}

type Audited = AnyCall<'tools/call' | 'resources/read' | 'prompts/get'>;

const MAX_REMEMBERED_LABELS = 1000;
const CUT_OFF: Ending = {
  outcome: 'error',
  code: 'cancelled',
  text: 'The server closed before the call ended.',
};

/**
 * Records each tool call, resource read and prompt. It stands outside every guard that can refuse one.
 * Close the service before the store: that writes the last batch.
 */
export function audit(options: AuditOptions): Middleware {
  const { redactor } = options;
  const labels = new Map<string, string>();
  let revision = redactor.revision;

  /** The same few names come with every call, so each is masked once. */
  function label(text: string): string {
    let stored = revision === redactor.revision ? labels.get(text) : undefined;
    if (stored === undefined) {
      if (revision !== redactor.revision || labels.size >= MAX_REMEMBERED_LABELS) labels.clear();
      revision = redactor.revision;
      stored = storable(text, MAX_LABEL_LENGTH, redactor);
      if (text.length <= MAX_LABEL_LENGTH) labels.set(text, stored);
    }
    return stored;
  }

  function startOf(call: Audited, server: string): Entry {
    const { name, connection } = call.client;
    return {
      id: 0,
      time: Date.now(),
      // A verified id is the point of the record, so it is kept even where it is an e-mail address.
      caller: call.caller.id.slice(0, MAX_LABEL_LENGTH).replaceAll('\0', ''),
      client: name === undefined ? null : label(name),
      connection: label(connection),
      method: call.method,
      server,
      name: label(call.method === 'resources/read' ? call.params.uri : call.params.name),
      outcome: 'started',
      code: null,
      arguments: null,
      result: null,
      duration: null,
      replaces: 0,
    };
  }

  return (inner) => {
    const writer = new AuditWriter(options);
    /** The running calls that have no record yet. */
    const unrecorded = new InFlight<number, Entry>();
    let calls = 0;

    function finish(entry: Entry, duration: number, { outcome, code, text }: Ending): void {
      if (entry.outcome !== 'started') return;
      entry.outcome = outcome;
      entry.code = code === undefined ? null : label(code);
      entry.result = storable(text, MAX_RESULT_LENGTH, redactor);
      entry.duration = rounded(duration);
      writer.add(entry);
    }

    async function record(call: Audited): Promise<Outcome<Method>> {
      const began = performance.now();
      const entry = startOf(call, label(inner.info.name));
      const number = ++calls;
      try {
        const given = (call as Call<'tools/call'>).params.arguments;
        const masked = inTurns(redactor.steps(given, ARGUMENT_MASKING));
        entry.arguments = boundedJson(masked instanceof Promise ? await masked : masked);
        const found = inner.locate(call);
        const { server, tool }: Destination = found instanceof Promise ? await found : found;
        entry.server = label(server.name);
        if ((tool && tool.effect !== 'read') || writer.isFull) {
          const refusal = await writer.commit(entry).catch(notRecorded);
          if (refusal) {
            finish(entry, performance.now() - began, { ...endingOfError(call, refusal), outcome: 'refused' });
            return fail(call.method, refusal);
          }
        } else unrecorded.set(number, entry);
        const outcome = await inner.handle<Method>(call);
        finish(entry, performance.now() - began, endingOf(call.method, outcome));
        return outcome;
      } catch (error) {
        finish(entry, performance.now() - began, endingOfError(call, error));
        throw error;
      } finally {
        unrecorded.delete(number);
      }
    }

    return {
      ...inner,
      handle: <M extends Method>(call: Call<M>) =>
        call.method === 'tools/call' || call.method === 'resources/read' || call.method === 'prompts/get'
          ? (record(call as Audited) as Promise<Outcome<M>>)
          : inner.handle(call),
      async close() {
        try {
          await inner.close();
        } finally {
          for (const number of unrecorded.keys()) {
            const entry = unrecorded.get(number) as Entry;
            finish(entry, Date.now() - entry.time, CUT_OFF);
          }
          await writer.close();
        }
      },
    };
  };
}

function notRecorded(cause: unknown): ToolError {
  return new ToolError('The call was not run, because it could not be recorded in the audit log.', {
    hint: cause instanceof ToolError ? messageOf(cause) : "The reason is in the server's log. Tell the user.",
    code: 'store_unavailable',
  });
}

/** Three significant digits, and no finer than 0.01 ms: a summary then has few distinct values to count. */
function rounded(milliseconds: number): number {
  return milliseconds < 10 ? Math.round(milliseconds * 100) / 100 : Number(milliseconds.toPrecision(3));
}
