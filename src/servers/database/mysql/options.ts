import { readFileSync } from 'node:fs';
import { unescape as percentDecode } from 'node:querystring';
import type { ConnectionOptions, SslOptions } from 'mysql2';
import { CONNECT_TIMEOUT_MS } from '../engine.ts';

const URL_OPTIONS = ['ssl-mode', 'ssl-ca', 'socket', 'charset'];
const SSL_MODES: Record<string, SslOptions | undefined> = {
  DISABLED: undefined,
  PREFERRED: { rejectUnauthorized: false },
  REQUIRED: { rejectUnauthorized: false },
  VERIFY_CA: { rejectUnauthorized: true },
  VERIFY_IDENTITY: { rejectUnauthorized: true, verifyIdentity: true },
};

/** By default what MySQL's own client does. */
export function sslMode({ searchParams }: URL): string {
  if (searchParams.has('ssl-mode')) return String(searchParams.get('ssl-mode')).toUpperCase();
  if (searchParams.has('ssl-ca')) return 'VERIFY_CA';
  return searchParams.has('socket') ? 'DISABLED' : 'PREFERRED';
}

/** The driver's own reading of a URL ignores `ssl-mode`, and lets it undo the options below. */
export function connectionOptions(url: URL): ConnectionOptions {
  const given = Object.fromEntries(url.searchParams);
  const unknown = Object.keys(given).find((name) => !URL_OPTIONS.includes(name));
  if (unknown) throw new Error(`the url's option "${unknown}" is not one of ${URL_OPTIONS.join(', ')}`);
  const mode = sslMode(url);
  if (!(mode in SSL_MODES)) throw new Error(`ssl-mode is not one of ${Object.keys(SSL_MODES).join(', ')}`);
  const ssl = SSL_MODES[mode];
  const database = percentDecode(url.pathname.slice(1));
  if (!database) throw new Error('the url does not end in the name of a database');

  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || 3306),
    socketPath: given.socket,
    user: percentDecode(url.username),
    password: percentDecode(url.password),
    database,
    ssl: ssl && { ...ssl, ca: given['ssl-ca'] && readFileSync(given['ssl-ca']) },
    connectTimeout: CONNECT_TIMEOUT_MS,
    charset: 'utf8mb4',
    flags: ['-LOCAL_FILES'],
    rowsAsArray: true,
    supportBigNumbers: true,
    dateStrings: true,
    jsonStrings: true,
  };
}
