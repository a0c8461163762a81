import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { UsageError } from '../../core/errors.ts';

export type Address = { dialect: 'sqlite'; file: string } | { dialect: 'postgres' | 'mysql'; url: URL };

const FORMS =
  'Write sqlite:./shop.db, postgres://user:password@host/name or mysql://user:password@host/name.';

/** No error quotes the text, which may hold a password. */
export function parseAddress(text: string, folder: string): Address {
  const [, scheme = '', rest = ''] = /^([a-z\d]+):(.+)$/is.exec(text.trim()) ?? [];
  if (/^(sqlite3?|file)$/i.test(scheme)) return { dialect: 'sqlite', file: sqliteFile(rest, folder) };
  if (!/^(postgres(ql)?|mysql|mariadb)$/i.test(scheme)) {
    throw new UsageError('The database url does not name an engine that is supported.', { hint: FORMS });
  }
  const url = URL.parse(text.trim());
  if (!url || url.hash || url.pathname.includes('@') || !rest.startsWith('//')) {
    throw new UsageError('The database url is malformed.', {
      hint: `${FORMS} In a password, write # as %23, / as %2F and ? as %3F.`,
    });
  }
  return { dialect: /^p/i.test(scheme) ? 'postgres' : 'mysql', url };
}

export function passwordsIn(address: Address): string[] {
  if (address.dialect === 'sqlite') return [];
  const { password, searchParams } = address.url;
  return [password, percentDecode(password), ...searchParams.getAll('password')];
}

function sqliteFile(rest: string, folder: string): string {
  if (rest.includes(':memory:')) {
    throw new UsageError('A read-only database in memory would always be empty.', { hint: FORMS });
  }
  if (rest.startsWith('///') && URL.canParse(`file:${rest}`)) return fileURLToPath(`file:${rest}`);
  return resolve(folder, rest.replace(/^\/\//, '').replace(/^~(?=[\\/])/, homedir));
}
