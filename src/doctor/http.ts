import { messageOf } from '../core/errors.ts';
import type { Host } from '../hosts/hosts.ts';
import type { UrlSource } from '../toolchain/plan.ts';
import { MODERN_REVISION } from '../wire/messages.ts';
import { fetchWith, HttpLink, SseLink } from '../wire/remote/http.ts';
import type { Link } from '../wire/remote/link.ts';
import { readTarget, type UrlTarget } from '../wire/remote/target.ts';
import { Conversation, Silence } from './conversation.ts';
import { type Examination, error, warning } from './finding.ts';

type Transport = 'http' | 'sse';

const NAMES = { http: 'Streamable HTTP', sse: 'the old HTTP+SSE transport' };
const GUESS_WAIT_MS = 5000;

interface Attempt {
  examination: Examination;
  silence?: Silence;
  /** The last reply, if any came. */
  response?: Response;
  /** Why no connection was made. */
  refusal?: unknown;
}

/** Examines a running server. `type` is the transport that its entry insists on. */
export async function examineUrl(
  source: UrlSource,
  type: Transport | undefined,
  host: Host | undefined,
  timeoutMs: number,
): Promise<Examination> {
  const { url: address, headers = {} } = readTarget(source) as UrlTarget;
  const url = new URL(address);
  const wanted = type ?? 'http';
  const { examination, silence, response, refusal } = await attempt(url, headers, wanted, timeoutMs);
  if (!silence) return examination;
  const failed = (...finding: Parameters<typeof error>): Examination => ({
    ...examination,
    findings: [...examination.findings, error(...finding)],
  });

  if (refusal)
    return failed(
      'unreachable',
      `It cannot be reached: ${messageOf(refusal)}.`,
      'Check the address, and that the server is running.',
    );
  if (response && [401, 403].includes(response.status)) return explainRefusal(response, headers, host);
  if (String(Object(Object(silence.cause).data).text).includes(MODERN_REVISION)) {
    const fix = 'Most hosts still open with initialize. Have the server take both.';
    return { ...failed('protocol-mismatch', 'It refused initialize.', fix), needsFullClient: 'for 2026' };
  }
  if (silence.method === 'initialize' && response && response.status < 500) {
    for (const [other, transport] of guesses(url, wanted)) {
      const guess = await attempt(other, headers, transport, Math.min(timeoutMs, GUESS_WAIT_MS));
      if (!guess.examination.protocol) continue;
      if (other !== url)
        return failed(
          'wrong-transport',
          `This is not its MCP endpoint: ${other.pathname} is, with ${NAMES[transport]}.`,
          `End the URL with ${other.pathname}.`,
        );
      // Left to itself, a client tries both.
      if (!type) return guess.examination;
      const fix =
        host?.urls === 'no SSE'
          ? `${host.title} cannot speak that. Put it behind "mcpwright install ${host.name} URL".`
          : `Write "type": "${transport}".`;
      return failed(
        'wrong-transport',
        `It speaks ${NAMES[transport]}, and its entry asks for ${NAMES[wanted]}.`,
        fix,
      );
    }
  }
  if (!silence.cause || !response) {
    const problem = silence.cause ? `: ${messageOf(silence.cause)}` : ` within ${timeoutMs / 1000} s`;
    return failed(
      'no-answer',
      `It gave no answer to ${silence.method}${problem}.`,
      'Look at its log. A proxy in between must not buffer event streams.',
    );
  }
  const problem = `It answered ${silence.method} with HTTP ${response.status} (${response.headers.get('content-type') ?? 'no content'}), and no MCP reply.`;
  return silence.method === 'initialize' && response.status < 500
    ? failed(
        'wrong-transport',
        problem,
        'Check that the address is that of an MCP endpoint, which often ends in /mcp.',
      )
    : failed('bad-reply', problem, 'Look at the log of the server, or of the proxy in front of it.');
}

function guesses(url: URL, tried: Transport): [URL, Transport][] {
  const beside = (ending: string): URL => {
    const other = new URL(url);
    other.pathname = `${url.pathname.replace(/(\/mcp|\/sse)?\/?$/, '')}/${ending}`;
    return other;
  };
  const elsewhere: [URL, Transport][] = [
    [beside('mcp'), 'http'],
    [beside('sse'), 'sse'],
  ];
  return [
    [url, tried === 'http' ? 'sse' : 'http'],
    ...elsewhere.filter(([other]) => other.href !== url.href),
  ];
}

function explainRefusal(
  { status, headers }: Response,
  sent: Record<string, string>,
  host: Host | undefined,
): Examination {
  const problem = `It refused access (HTTP ${status}).`;
  if (new Headers(sent).has('authorization'))
    return {
      findings: [
        error(
          'unauthorized',
          `${problem} It does not accept the key that was sent.`,
          'Check the key in "headers", and that it starts with "Bearer ".',
        ),
      ],
    };
  const fix = 'Give its key as the header "Authorization: Bearer …".';
  if (!host)
    return {
      findings: [error('unauthorized', problem, `${fix} If it uses OAuth, run "mcpwright login".`)],
      needsFullClient: 'to sign in',
    };
  const usesOAuth = headers.get('www-authenticate')?.includes('resource_metadata');
  const unseen = `${problem} It uses OAuth, and only ${host.title} knows whether you have signed in.`;
  return {
    findings: [
      usesOAuth
        ? warning('unauthorized', unseen, `Sign in from within ${host.title}.`)
        : error('unauthorized', problem, fix),
    ],
  };
}

async function attempt(
  url: URL,
  headers: Record<string, string>,
  transport: Transport,
  timeoutMs: number,
): Promise<Attempt> {
  const send = fetchWith(headers);
  const seen: Pick<Attempt, 'response' | 'refusal'> = {};
  const fetch: typeof send = async (to, init) => {
    // On Streamable HTTP, a server is free to refuse the stream of notifications and the goodbye.
    const matters = transport === 'sse' || init?.method === 'POST';
    const response = await send(to, init).catch((cause: Error) => {
      if (matters && 'hint' in cause) seen.refusal = cause;
      throw cause;
    });
    if (matters) seen.response = response;
    return response;
  };
  const link: Link = transport === 'sse' ? new SseLink(url, fetch) : new HttpLink(url, fetch);
  const conversation = new Conversation(
    (message) => link.send(message as Parameters<Link['send']>[0]),
    timeoutMs,
  );
  const { examination } = conversation;
  link.onmessage = (message) => conversation.receive(message);
  try {
    await conversation.run(
      () => link.start(),
      (protocol) => link.setProtocolVersion?.(protocol),
    );
    return { examination };
  } catch (silence) {
    if (silence instanceof Silence) return { examination, silence, ...seen };
    throw silence;
  } finally {
    await link.close();
  }
}
