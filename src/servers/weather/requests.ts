import { ToolError, z } from '../../author/index.ts';
import { milliseconds } from '../../core/duration.ts';
import { MiB } from '../../core/limits.ts';
import { describeIssues } from '../../core/schema.ts';
import { createHttpClient, type HttpOptions, type HttpReply } from '../http/client.ts';
import { whenToRetry } from '../http/retry.ts';
import { createCache } from './cache.ts';

const CACHED_REPLIES = 1000;
const LIFETIMES = { places: milliseconds('1d'), weather: milliseconds('5m') };
const MAX_REASON_LENGTH = 300;

interface Lookup<T> {
  kind: keyof typeof LIFETIMES;
  address: string;
  query: Record<string, string | number | undefined>;
  reply: z.ZodType<T>;
}

/** Cached look-ups at one weather service. */
export interface Requests {
  get<T>(lookup: Lookup<T>, signal: AbortSignal): Promise<T>;
  close(): Promise<void>;
}

interface RequestOptions extends Omit<HttpOptions, 'maxBytes'> {
  /** What to do about a key that is refused. */
  keyHint: string;
  mask(text: string): string;
}

const refusalSchema = z.object({ reason: z.string().optional(), message: z.string().optional() });

export function createRequests({ keyHint, mask, ...options }: RequestOptions): Requests {
  const { service } = options;
  const http = createHttpClient({ ...options, maxBytes: MiB });
  const cached = createCache(CACHED_REPLIES);

  function refusal(reply: HttpReply): ToolError {
    const { status } = reply;
    const { reason, message } = refusalSchema.safeParse(jsonOf(reply)).data ?? {};
    const words = mask(reason ?? message ?? '').slice(0, MAX_REASON_LENGTH);
    const detail = `(HTTP ${status}${words && `: ${words}`})`;
    if (status === 401 || (status === 400 && /api ?key/i.test(words))) {
      return new ToolError(`${service} rejected the API key ${detail}.`, { hint: keyHint, code: 'bad_key' });
    }
    if (status === 429) {
      return new ToolError(`The quota at ${service} is used up ${detail}.`, {
        hint: whenToRetry(reply),
        code: 'quota',
      });
    }
    return status >= 500
      ? new ToolError(`${service} is unavailable ${detail}.`, {
          hint: whenToRetry(reply),
          code: 'unavailable',
        })
      : new ToolError(`${service} refused the request ${detail}.`, {
          hint: "Check the weather settings and the key's plan.",
        });
  }

  function read<T>(reply: HttpReply, schema: z.ZodType<T>): T {
    if (reply.status !== 200) throw refusal(reply);
    const json = jsonOf(reply);
    const checked = schema.safeParse(json);
    if (checked.success) return checked.data;
    const problem = json === undefined ? 'It is not JSON.' : describeIssues(checked.error.issues)[0];
    throw new ToolError(`${service} sent an unexpected reply. ${problem}`, {
      hint: 'Try again later; if it goes on, check baseUrl and any proxy.',
      code: 'bad_reply',
    });
  }

  return {
    get({ kind, address, query, reply }, signal) {
      const url = new URL(address);
      for (const [name, value] of Object.entries(query)) {
        if (value !== undefined) url.searchParams.set(name, String(value));
      }
      return cached({ key: url.href, lifetime: LIFETIMES[kind], signal }, async (shared) =>
        read(await http.send({ method: 'GET', url, signal: shared }), reply),
      );
    },
    close: http.close,
  };
}

function jsonOf({ body }: HttpReply): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}
