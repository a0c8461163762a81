import { join } from 'node:path';
import { unescape as unescapePercent } from 'node:querystring';
import { UsageError } from '../core/errors.ts';
import { dataFolder } from '../core/paths.ts';

export interface PostgresAddress {
  url: string;
  /** The PostgreSQL schema that holds the tables, apart from whatever else is in the database. */
  schema: string;
  /** Without the user, the password or the options, for logs and messages. */
  shown: string;
  /** The password, in each spelling that it has. */
  secrets: string[];
}

const SCHEME = /^\s*([a-z][\w+.:-]+):\/\//i;

/** Meant for PostgreSQL but no URL. Taken for a file, it would put the password in a name. */
const NEAR_MISS = /^\W*postgres(ql)?:|(^|[\s;])password\s*=/i;

export function defaultLocation(): string {
  return process.env.MCPWRIGHT_STORE?.trim() || join(dataFolder(), 'store.db');
}

/** Reads the location of a store. Nothing for a SQLite file. No error here repeats the location. */
export function postgresAddress(location: string): PostgresAddress | undefined {
  const scheme = SCHEME.exec(location)?.[1];
  if (scheme === undefined && !NEAR_MISS.test(location)) return undefined;
  if (scheme !== undefined && !/^postgres(ql)?$/i.test(scheme)) {
    throw new UsageError(`The store cannot be kept at a ${scheme}:// address.`, {
      hint: 'Give the path of a SQLite file, or a postgres:// URL.',
    });
  }
  const url = scheme && URL.parse(location);
  // A bare "/", "?" or "#" in a password would put its parts where the host and the database belong.
  if (!url || url.hash || (url.pathname + url.search).includes('@')) {
    throw new UsageError("The store's PostgreSQL URL cannot be read.", {
      hint: 'Write it as postgres://user:password@host:5432/database, with @ / ? # in a name or password as %40 %2F %3F %23.',
    });
  }
  const schema = url.searchParams.get('schema') ?? 'mcpwright';
  if (!/^[a-z_][a-z\d_]{0,39}$/.test(schema)) {
    throw new UsageError(`"${schema}" cannot be the store's schema.`, {
      hint: 'Use up to 40 lower-case letters, digits and underscores.',
    });
  }

  return {
    url: url.href,
    schema,
    shown: `postgres://${url.host}${url.pathname}`,
    secrets: [url.password, unescapePercent(url.password), url.searchParams.get('password') ?? ''].filter(
      Boolean,
    ),
  };
}
