import type { IncomingMessage, ServerResponse } from 'node:http';
import { InFlight } from '../../core/in-flight.ts';
import { isObject } from '../../core/json.ts';
import type { Caller } from '../../core/service.ts';
import { ASSUMED_REVISION, Connection, SHUTTING_DOWN } from '../connection.ts';
import type { Endpoint } from '../endpoint.ts';
import {
  check,
  claimedRevision,
  HEADER_MISMATCH,
  isRequest,
  LEGACY_REVISIONS,
  MODERN_REVISION,
  Rejection,
} from '../messages.ts';
import { standardHeaderProblem } from '../mirrored-headers.ts';
import { readBody } from './body.ts';
import { Replicas } from './replicas.ts';
import { Responder, refuse, refuseForNow } from './responder.ts';
import type { SessionStore } from './session-store.ts';
import { type Session, type SessionLimits, Sessions } from './sessions.ts';

const TICK_MS = 10_000;

/** Streamable HTTP in both eras, and the HTTP+SSE of 2024-11-05, for requests whose caller is known. */
export class HttpTransports {
  readonly #endpoint: Endpoint;
  readonly #sessions: Sessions;
  readonly #replicas: Replicas | undefined;
  readonly #open = new InFlight<number, Responder>();
  #responses = 0;
  readonly #ticker: NodeJS.Timeout;

  constructor(endpoint: Endpoint, limits: SessionLimits, shared: SessionStore | undefined) {
    this.#endpoint = endpoint;
    this.#sessions = new Sessions(endpoint, limits);
    this.#replicas = shared && new Replicas(shared, this.#sessions, endpoint.backend.log);
    this.#ticker = setInterval(() => {
      for (const number of this.#open.keys()) this.#open.get(number)?.tick();
      this.#sessions.expire();
    }, TICK_MS).unref();
  }

  streamable(request: IncomingMessage, response: ServerResponse, caller: Caller): void {
    const sessionId = request.headers['mcp-session-id'];
    if (request.method === 'POST') {
      readBody(request, response, (parsed) => this.#post(request, response, caller, parsed));
    } else if (sessionId === undefined || (request.method !== 'GET' && request.method !== 'DELETE')) {
      response.setHeader('allow', 'POST');
      refuse(
        response,
        405,
        'This is an MCP endpoint: POST JSON-RPC to it, or give this URL to an MCP client.',
      );
    } else if (request.method === 'DELETE') {
      this.#find(sessionId, caller, response, (session) =>
        this.#end(session).then(() => response.end(), this.#unavailable(response)),
      );
    } else {
      this.#find(sessionId, caller, response, (session) => {
        const stream = this.#respond(response, false);
        stream.comment();
        session.attach(stream);
        this.#replicas?.attached(session);
      });
    }
  }

  /** A GET opens the stream, which names the address to POST to: the same one, with the session's id. */
  sse(request: IncomingMessage, response: ServerResponse, caller: Caller): void {
    const [path, query] = (request.url ?? '').split('?');
    if (request.method === 'GET') {
      const session = this.#start(caller, 'sse', response);
      if (!session) return;
      const stream = this.#respond(response, false, () => this.#end(session).catch(() => {}));
      const begin = (): void => {
        stream.event(`${path}?sessionId=${session.record.id}`, 'endpoint');
        session.attach(stream);
      };
      Promise.resolve(this.#replicas?.share(session)).then(begin, this.#unavailable(response));
      return;
    }
    const sessionId = new URLSearchParams(query).get('sessionId');
    if (request.method !== 'POST' || sessionId === null) {
      response.setHeader('allow', 'GET');
      refuse(response, 405, 'This is the HTTP+SSE endpoint of 2024-11-05. Newer clients use /mcp.');
      return;
    }
    readBody(request, response, (parsed) =>
      this.#find(sessionId, caller, response, (session) => {
        const accept = (): unknown => response.writeHead(202).end();
        if (this.#replicas && !session.hasStream) {
          this.#replicas.post(session, parsed, caller).then(accept, this.#unavailable(response));
          return;
        }
        accept();
        session.connection.receive(parsed, session.connection.sink, caller);
      }),
    );
  }

  async close(): Promise<void> {
    clearInterval(this.#ticker);
    await Promise.all([this.#replicas?.close(), this.#sessions.endAll()]);
  }

  #post(request: IncomingMessage, response: ServerResponse, caller: Caller, parsed: unknown): void {
    const revision = request.headers['mcp-protocol-version'];
    const message = isObject(parsed) ? parsed : {};
    const isModern =
      claimedRevision(message) !== undefined || (revision !== undefined && revision >= MODERN_REVISION);
    if (this.#endpoint.isDraining && 'method' in message && 'id' in message) {
      response.setHeader('connection', 'close');
      refuse(response, 503, SHUTTING_DOWN, message.id);
    } else if (isModern) this.#postModern(request, response, caller, parsed);
    else if (
      revision !== undefined &&
      message.method !== 'initialize' &&
      !LEGACY_REVISIONS.includes(String(revision))
    ) {
      refuse(
        response,
        400,
        `Unsupported MCP-Protocol-Version. Use one of ${LEGACY_REVISIONS.join(', ')}.`,
        message.id,
      );
    } else this.#postLegacy(request, response, caller, parsed, message.method === 'initialize');
  }

  #postModern({ headers }: IncomingMessage, response: ServerResponse, caller: Caller, parsed: unknown): void {
    const { modern } = this.#endpoint;
    let ticket: number | undefined;
    // Here a client cancels by hanging up.
    const responder = this.#respond(
      response,
      true,
      () => ticket !== undefined && modern.dispatcher.cancel(ticket),
    );
    const message = check(parsed);
    if (message instanceof Rejection) responder.finish(message, true);
    else if (!isRequest(message)) responder.finish(undefined);
    else {
      const revision = claimedRevision(message);
      const problem = typeof revision === 'string' && standardHeaderProblem(message, revision, headers);
      if (problem) responder.finish(new Rejection(message.id, HEADER_MISMATCH, problem), true);
      else ticket = modern.accept(message, { caller, connection: 'http', headers }, responder);
    }
  }

  #postLegacy(
    request: IncomingMessage,
    response: ServerResponse,
    caller: Caller,
    parsed: unknown,
    isOpening: boolean,
  ): void {
    const { 'mcp-session-id': sessionId, 'mcp-protocol-version': revision = ASSUMED_REVISION } =
      request.headers;
    if (!isOpening && sessionId === undefined) {
      // A client that keeps no session, such as curl, is served too; it just cannot be asked or notified.
      const connection = new Connection(
        this.#endpoint,
        { caller, connection: 'http' },
        () => {},
        String(revision),
      );
      connection.receive(
        parsed,
        this.#respond(response, false, () => void connection.close()),
      );
      return;
    }
    const receive = (session: Session): void => {
      const responder = this.#respond(response, false);
      if (!this.#replicas) session.connection.receive(parsed, responder, caller);
      else {
        this.#replicas.receive(session, parsed, responder, caller, (error) => {
          if (isOpening && !response.headersSent) response.removeHeader('mcp-session-id');
          this.#unavailable(response, isObject(parsed) ? parsed.id : undefined)(error);
        });
      }
    };
    if (!isOpening) {
      this.#find(sessionId, caller, response, receive);
      return;
    }
    const session = this.#start(caller, 'http', response);
    if (!session) return;
    response.setHeader('mcp-session-id', session.record.id);
    receive(session);
  }

  #respond(response: ServerResponse, isModern: boolean, onClose?: () => void): Responder {
    const responder = new Responder(response, isModern);
    const number = ++this.#responses;
    this.#open.set(number, responder);
    response.on('close', () => {
      this.#open.delete(number);
      onClose?.();
    });
    return responder;
  }

  #start(caller: Caller, transport: 'http' | 'sse', response: ServerResponse): Session | undefined {
    try {
      return this.#sessions.open(caller, transport);
    } catch (error) {
      this.#unavailable(response)(error);
      return undefined;
    }
  }

  #find(id: unknown, caller: Caller, response: ServerResponse, use: (session: Session) => void): void {
    const admit = (session: Session | undefined): void => {
      if (!session)
        refuse(response, 404, 'The session is unknown or has expired. Start a new one with initialize.');
      else if (!response.destroyed) use(session);
    };
    const here = this.#replicas?.isCopying(id) ? undefined : this.#sessions.find(id, caller);
    if (here || !this.#replicas) admit(here);
    else this.#replicas.find(id, caller).then(admit, this.#unavailable(response));
  }

  async #end(session: Session): Promise<void> {
    await Promise.all([this.#sessions.end(session), this.#replicas?.end(session)]);
  }

  /** Never 404, which would make a client give up a session that is only out of reach. */
  #unavailable(response: ServerResponse, id?: unknown): (error: unknown) => void {
    return (error) => refuseForNow(response, error, this.#endpoint.backend.log, { id });
  }
}
