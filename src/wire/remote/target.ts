import { resolve } from 'node:path';
import type { Duration } from '../../core/duration.ts';
import { UsageError } from '../../core/errors.ts';
import { digest } from '../../core/json.ts';
import type { Log } from '../../core/log.ts';
import { decodeUriPart } from '../../core/uri-template.ts';

/** A server to start, which speaks on its stdin and stdout. */
export interface CommandTarget {
  command: string;
  args?: readonly string[] | undefined;
  /** Added to a minimal base. The child does not get the rest of this process's environment. */
  env?: Record<string, string> | undefined;
  cwd?: string | undefined;
}

/** A running server. */
export interface UrlTarget {
  url: string | URL;
  headers?: Record<string, string> | undefined;
  /** Found out by default. */
  transport?: 'http' | 'sse' | undefined;
  oauth?: OAuthSettings | undefined;
  /** Holds the `Authorization` header back until the server asks for a key of this realm. */
  realm?: string | undefined;
}

/** Needed only where the authorization server does not register clients by itself. */
export interface OAuthSettings {
  clientId?: string | undefined;
  clientSecret?: string | undefined;
  /** An HTTPS address of a client ID metadata document. */
  clientMetadataUrl?: string | undefined;
  /** Asked for besides what the server demands, separated by spaces. */
  scope?: string | undefined;
  /** For a client registered with `http://127.0.0.1:PORT/callback`. Any free port by default. */
  callbackPort?: number | undefined;
}

export type Target = CommandTarget | UrlTarget;

/** Takes a person through an OAuth sign-in. */
export interface SignIn {
  redirectUrl: string;
  /** Shows the page, and gives the query with which the browser then came to `redirectUrl`. */
  visit(page: URL): Promise<URLSearchParams>;
}

export interface RemoteOptions {
  /** What errors and the log call the server. By default its command or host. */
  name?: string | undefined;
  /** Gets the child's stderr, and news of starts and failures. */
  log?: Log | undefined;
  /** Is told each OAuth token. */
  redactor?: { addSecret(value: string): void } | undefined;
  /** Keeps the catalog in the data folder, so that a later run lists without connecting. On by default. */
  cache?: boolean | undefined;
  /** How long the server may take to start; 60 s by default. */
  startTimeout?: Duration | undefined;
  /** Stops the server after this long without a call. Never by default, since some servers hold state. */
  idleTimeout?: Duration | undefined;
  /** Without it, a server that wants a new sign-in fails, and the error points to `mcpwright login`. */
  signIn?: SignIn | undefined;
}

/** Names, in a child's environment, the entries that led to it. */
export const CHAIN_VARIABLE = 'MCPWRIGHT_CHAIN';
const MAX_CHAIN = 8;

export function readTarget(given: string | URL | Target): Target {
  const target = typeof given === 'string' || given instanceof URL ? { url: given } : given;
  if ('command' in target && target.command) return { ...target, cwd: target.cwd && resolve(target.cwd) };
  const url = 'url' in target ? URL.parse(String(target.url)) : null;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UsageError('A remote server needs a command, or a URL that starts with http:// or https://.', {
      hint: "For example remote({ command: 'npx', args: ['-y', 'some-server'] }).",
    });
  }
  const headers = { ...(target as UrlTarget).headers };
  if (url.username || url.password) {
    // Fetch refuses such a URL, with an error that repeats it.
    headers.authorization = `Basic ${Buffer.from(decodeUriPart(`${url.username}:${url.password}`)).toString('base64')}`;
    [url.username, url.password] = ['', ''];
  }
  for (const [name, value] of Object.entries(headers)) {
    if (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~]*$/.test(value.trim())) continue;
    throw new UsageError(`The header "${name}" has a character that HTTP cannot carry.`, {
      hint: 'Use plain ASCII on one line. A placeholder may still be standing in for the key.',
    });
  }
  return { ...(target as UrlTarget), url: url.href, headers };
}

export function defaultName(target: Target): string {
  if ('url' in target) return new URL(target.url).host;
  const isLauncher = /(^|[\\/])(node|npx|bunx?|deno|uvx?|python3?)(\.\w+)?$/.test(target.command);
  const program = (isLauncher && target.args?.find((word) => !word.startsWith('-'))) || target.command;
  return /([\w.@-]{1,60})$/.exec(program.slice(-200))?.[1] ?? 'server';
}

/** The same for the same entry, and tells nothing about it. */
export function fingerprint(target: Target): string {
  const parts = 'url' in target ? target : { ...target, cwd: target.cwd ?? process.cwd() };
  return digest(parts).slice(0, 32);
}

/** Stops a child that was started from an entry and has that same entry among its own servers. */
export function refuseLoop(target: Target, name: string): void {
  const chain = process.env[CHAIN_VARIABLE]?.split(',') ?? [];
  if (chain.length < MAX_CHAIN && !chain.includes(fingerprint(target))) return;
  throw new UsageError(
    `The entry "${name}" points back at this gateway: it would start itself without end.`,
    {
      hint: 'Remove the entry.',
    },
  );
}
