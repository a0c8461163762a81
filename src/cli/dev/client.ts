import type { Action } from '../../core/around.ts';
import { LOCAL_CALLER } from '../../core/calls.ts';
import { RequestError } from '../../core/errors.ts';
import type { Call, LogEntry, Method, Outcome, Progress, Result, Service } from '../../core/service.ts';
import { VERSION } from '../../core/version.ts';
import { Connection } from '../../wire/connection.ts';
import type { Endpoint } from '../../wire/endpoint.ts';
import { MODERN_REVISION, parse } from '../../wire/messages.ts';
import type { Traced } from '../../wire/remote/trace.ts';
import { fromUpstream, toUpstream } from '../../wire/remote/translate.ts';

export type Client = Pick<Service, 'handle'>;
type Trace = (direction: Traced['direction'], text: string) => void;

interface Incoming {
  id?: number;
  method?: string;
  params?: unknown;
  result?: Result<Action>;
  error?: { code: number; message: string; data?: unknown };
}

const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': MODERN_REVISION,
  'io.modelcontextprotocol/clientInfo': { name: 'mcpwright', version: VERSION },
};

/** Makes calls as JSON-RPC through the real wire, so that what `trace` shows is what a host would exchange. */
export function clientOf(endpoint: Endpoint, trace: Trace): Client {
  let lastId = 0;

  function exchange(call: Call<Action>): Promise<Outcome<Action>> {
    const { method, signal } = call;
    const id = ++lastId;
    const { _meta, ...params } = toUpstream(call, true);
    const meta = { ...ENVELOPE, ...(_meta as object), progressToken: id };

    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const connection = new Connection(endpoint, { caller: LOCAL_CALLER, connection: 'cli' }, (text) => {
        trace('received', text);
        const { method: notice, params: details, result, error }: Incoming = JSON.parse(text);
        if (notice === 'notifications/progress') call.progress(details as Progress);
        if (notice === 'notifications/message') call.log(details as LogEntry);
        if (notice) return;
        signal.removeEventListener('abort', cancel);
        if (result) resolve(fromUpstream(result));
        else reject(new RequestError(String(error?.message), error));
      });
      function send(message: object): void {
        const text = JSON.stringify({ jsonrpc: '2.0', ...message });
        trace('sent', text);
        connection.receive(parse(text));
      }
      function cancel(): void {
        send({ method: 'notifications/cancelled', params: { requestId: id } });
        reject(signal.reason);
      }
      signal.addEventListener('abort', cancel);
      send({ id, method, params: { ...params, _meta: meta } });
    });
  }
  return {
    handle: <M extends Method>(call: Call<M>) => exchange(call as Call<Action>) as Promise<Outcome<M>>,
  };
}
