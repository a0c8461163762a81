import type { Connection } from 'mysql2/promise';
import { unsafeRole } from '../errors.ts';

/** Refuses an account that, by itself or through its active roles, can reach the server's files or settings. */
export async function assertSafeRole(connection: Connection): Promise<void> {
  const [grants] = await connection.query('show grants');
  const serverWide = (grants as string[][]).flatMap(
    ([grant = '']) => /^GRANT (.+?) ON \*\.\* /.exec(grant)?.[1] ?? [],
  );
  const [privilege] = /\b(ALL PRIVILEGES|FILE|SUPER)\b/.exec(serverWide.join()) ?? [];
  if (!privilege) return;
  const [rows] = await connection.query('select current_user(), database()');
  const [[role = '', database = ''] = []] = rows as string[][];
  throw unsafeRole(role, `has ${privilege} on the whole server`, [
    "CREATE USER 'mcp_reader'@'%' IDENTIFIED BY '<choose one>';",
    `GRANT SELECT, SHOW VIEW ON \`${database.replaceAll('`', '``')}\`.* TO 'mcp_reader'@'%';`,
  ]);
}
