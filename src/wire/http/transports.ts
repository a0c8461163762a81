import type { IncomingMessage, ServerResponse } from 'node:http';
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
import { Responder, refuse } from './responder.ts';
import { type Session, type SessionLimits, Sessions } from './sessions.ts';

const TICK_MS = 10_000;

/** Streamable HTTP in both eras, and the HTTP+SSE of 2024-11-05, for requests whose caller is known. */
export class HttpTransports {
  readonly #endpoint: Endpoint;
  readonly #sessions: Sessions;
  readonly #open = new Set<Responder>();
  readonly #ticker: NodeJS.Timeout;

  constructor(endpoint: Endpoint, limits: SessionLimits) {
    this.#endpoint = endpoint;
    this.#sessions = new Sessions(endpoint, limits);
    this.#ticker = setInterval(() => {
      for (const responder of this.#open) responder.tick();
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
    } else {
      const session = this.#find(sessionId, caller, response);
      if (session && request.method === 'DELETE') void this.#sessions.end(session).then(() => response.end());
      else if (session) {
        const stream = this.#respond(response, false);
        stream.comment();
        session.attach(stream);
      }
    }
  }

  /** A GET opens the stream, which names the address to POST to: the same one, with the session's id. */
  sse(request: IncomingMessage, response: ServerResponse, caller: Caller): void {
    const [path, query] = (request.url ?? '').split('?');
    if (request.method === 'GET') {
      const session = this.#start(caller, 'sse', response);
      if (!session) return;
      const stream = this.#respond(response, false, () => void this.#sessions.end(session));
      stream.event(`${path}?sessionId=${session.id}`, 'endpoint');
      session.attach(stream);
      return;
    }
    const sessionId = new URLSearchParams(query).get('sessionId');
    if (request.method !== 'POST' || sessionId === null) {
      response.setHeader('allow', 'GET');
      refuse(response, 405, 'This is the HTTP+SSE endpoint of 2024-11-05. Newer clients use /mcp.');
      return;
    }
    readBody(request, response, (parsed) => {
      const connection = this.#find(sessionId, caller, response)?.connection;
      if (!connection) return;
      response.writeHead(202).end();
      connection.receive(parsed, connection.sink, caller);
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#ticker);
    await this.#sessions.endAll();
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
    const session = isOpening
      ? this.#start(caller, 'http', response)
      : this.#find(sessionId, caller, response);
    if (!session) return;
    if (isOpening) response.setHeader('mcp-session-id', session.id);
    session.connection.receive(parsed, this.#respond(response, false), caller);
  }

  #respond(response: ServerResponse, isModern: boolean, onClose?: () => void): Responder {
    const responder = new Responder(response, isModern);
    this.#open.add(responder);
    response.on('close', () => {
      this.#open.delete(responder);
      onClose?.();
    });
    return responder;
  }

  #start(caller: Caller, transport: 'http' | 'sse', response: ServerResponse): Session | undefined {
    const session = this.#sessions.open(caller, transport);
    if (!session) refuse(response, 503, 'The server has as many sessions as it can keep. Try again later.');
    return session;
  }

  #find(id: unknown, caller: Caller, response: ServerResponse): Session | undefined {
    const session = this.#sessions.find(id, caller);
    if (!session)
      refuse(response, 404, 'The session is unknown or has expired. Start a new one with initialize.');
    return session;
  }
}
