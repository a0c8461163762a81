import { isObject } from '../core/json.ts';
import { VERSION } from '../core/version.ts';
import {
  LEGACY_REVISIONS,
  METHOD_NOT_FOUND,
  MODERN_REVISION,
  UNSUPPORTED_REVISION,
} from '../wire/messages.ts';
import { specIssues } from '../wire/spec-check.ts';
import { type Examination, error, warning } from './finding.ts';

type Message = Record<string, unknown>;

const MAX_PAGES = 200;
/** Codex gives up at 10 s, and a cold start is slower than the one that was measured. */
const SLOW_MS = 5000;

/** A request got no reply: the time ran out, or the transport failed with `cause`. */
export class Silence extends Error {
  readonly method: string;

  constructor(method: string, cause?: unknown) {
    super(`No reply to ${method}`, { cause });
    this.method = method;
  }
}

/** What a host says first, on any transport. Unlike a client library, it repairs and hides nothing. */
export class Conversation {
  readonly examination: Examination = { findings: [] };
  readonly #send: (message: Message) => Promise<void>;
  readonly #timeoutMs: number;
  #id = 0;
  #waiting: { resolve(reply: Message): void; fail(cause: unknown): void } | undefined;
  #ended: { cause: unknown } | undefined;

  constructor(send: (message: Message) => Promise<void>, timeoutMs: number) {
    this.#send = (message) => send({ jsonrpc: '2.0', ...message });
    this.#timeoutMs = timeoutMs;
  }

  receive(message: Message): void {
    const { id, method } = message;
    if (method === undefined && (id === this.#id || id === null)) this.#waiting?.resolve(message);
    if (method === undefined || id === undefined) return;
    const reply =
      method === 'ping' ? { result: {} } : { error: { code: METHOD_NOT_FOUND, message: 'Not offered' } };
    this.#send({ id, ...reply }).catch((cause) => this.end(cause));
  }

  end(cause: unknown): void {
    this.#ended = { cause };
    this.#waiting?.fail(cause);
  }

  /** Shakes hands and reads the lists. It calls no tool. Throws `Silence`. */
  async run(open?: () => Promise<void>, agreed?: (protocol: string) => void): Promise<void> {
    const { examination } = this;
    const { findings } = examination;
    const began = performance.now();
    const clientInfo = { name: 'mcpwright-doctor', version: VERSION };
    const params = { protocolVersion: LEGACY_REVISIONS[0], capabilities: {}, clientInfo };
    const reply = await this.#request('initialize', params, open);
    examination.startMs = Math.round(performance.now() - began);
    if (examination.startMs > SLOW_MS) {
      const fix =
        'Install or build it beforehand in place of npx, uvx or a compiler, and connect to other services on first use.';
      const seconds = (examination.startMs / 1000).toFixed(1);
      findings.push(
        warning(
          'slow-start',
          `It was slow to start: ${seconds} s. Codex may give up after 10 s, and Claude Code after 30 s.`,
          fix,
        ),
      );
    }
    const greeting = this.#greetingIn(reply);
    if (!greeting) return;
    examination.protocol = String(greeting.protocolVersion);
    agreed?.(examination.protocol);
    this.#send({ method: 'notifications/initialized' }).catch((cause) => this.end(cause));

    const offered = (['tools', 'resources', 'prompts'] as const).filter(
      (kind) => Object(greeting.capabilities)[kind],
    );
    if (offered.length === 0) {
      const problem = 'It declares no tools, resources or prompts, so a host will not ask for any.';
      findings.push(
        warning('bad-reply', problem, 'Declare "tools": {} in the capabilities of its reply to initialize.'),
      );
    }
    examination.tools = [];
    for (const kind of offered) {
      const items = await this.#list(kind);
      if (kind === 'tools') examination.tools = items;
    }
  }

  #greetingIn(reply: Message): Message | undefined {
    const { findings } = this.examination;
    if (!isObject(reply.result)) {
      if (isModernRefusal(reply.error)) this.examination.needsFullClient = 'for 2026';
      const code = /version|protocol/i.test(describeError(reply)) ? 'protocol-mismatch' : 'bad-reply';
      const fix = `Most hosts open with initialize, for revision ${LEGACY_REVISIONS[0]}. Update the server or its SDK.`;
      findings.push(error(code, `It refused initialize: ${describeError(reply)}`, fix));
      return undefined;
    }
    const { protocolVersion } = reply.result;
    const issues = specIssues('InitializeResult', reply.result);
    if (issues.length > 0) {
      const fix = 'Reply with protocolVersion, capabilities and serverInfo { name, version }.';
      findings.push(error('bad-reply', `Its reply to initialize is malformed: ${issues.join(' ')}`, fix));
    } else if (![...LEGACY_REVISIONS, '2024-10-07'].includes(String(protocolVersion))) {
      const problem = `It answered with the protocol version "${protocolVersion}", on which a host disconnects.`;
      findings.push(
        error('protocol-mismatch', problem, `Answer with one of ${LEGACY_REVISIONS.join(', ')}.`),
      );
    } else return reply.result;
    return undefined;
  }

  async #list(kind: string): Promise<Message[]> {
    const method = `${kind}/list`;
    const report = (problem: string, fix: string): void => {
      this.examination.findings.push(
        (kind === 'tools' ? error : warning)('bad-reply', `Its ${method} ${problem}`, fix),
      );
    };
    const pages: Message[][] = [];
    const cursors = new Set<unknown>();
    let cursor: unknown;
    do {
      cursors.add(cursor);
      const reply = await this.#request(method, cursor ? { cursor } : {});
      const { [kind]: items, nextCursor } = Object(reply.result);
      if (Array.isArray(items)) pages.push(items.map(Object));
      else
        report(
          `failed: ${describeError(reply)}`,
          `Answer it with a list in "${kind}", or do not declare that capability.`,
        );
      cursor = nextCursor;
      // A list of resources may be as long as a disk is large.
    } while (kind === 'tools' && cursor && !cursors.has(cursor) && cursors.size < MAX_PAGES);
    if (kind === 'tools' && cursor)
      report('does not come to an end.', 'Leave out nextCursor on the last page.');
    return cursors.has(cursor) && cursor ? (pages[0] ?? []) : pages.flat();
  }

  #request(method: string, params: Message, open?: () => Promise<void>): Promise<Message> {
    let timer: NodeJS.Timeout;
    return new Promise<Message>((resolve, reject) => {
      const fail = (cause?: unknown): void => reject(new Silence(method, cause));
      const id = ++this.#id;
      this.#waiting = { resolve, fail };
      timer = setTimeout(fail, this.#timeoutMs);
      if (this.#ended) fail(this.#ended.cause);
      else (open?.() ?? Promise.resolve()).then(() => this.#send({ id, method, params })).catch(fail);
    }).finally(() => clearTimeout(timer));
  }
}

function isModernRefusal(refusal: unknown): boolean {
  const { code } = Object(refusal);
  return (
    code === UNSUPPORTED_REVISION ||
    code === METHOD_NOT_FOUND ||
    JSON.stringify(refusal ?? '').includes(MODERN_REVISION)
  );
}

function describeError({ error: refusal }: Message): string {
  return isObject(refusal)
    ? `${refusal.message} (${refusal.code})`
    : 'the reply has no result of the right form.';
}
