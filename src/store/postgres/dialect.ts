import {
  type ColumnDefinitionNode,
  CompiledQuery,
  type DatabaseConnection,
  DataTypeNode,
  type Dialect,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  RawNode,
} from 'kysely';
import type pg from 'pg';
import { refuseNul } from '../errors.ts';
import type { Pool } from './pool.ts';

type Connection = DatabaseConnection & { client: pg.PoolClient };

/** Text sorts and folds as in SQLite, whatever the language of the database. */
class Compiler extends PostgresQueryCompiler {
  protected override visitColumnDefinition(node: ColumnDefinitionNode): void {
    const isText = DataTypeNode.is(node.dataType) && node.dataType.dataType === 'text';
    super.visitColumnDefinition(
      isText ? { ...node, dataType: RawNode.createWithSql('text collate "C"') } : node,
    );
  }
}

export function postgresDialect(pool: Pool): Dialect {
  const run = (text: string) => async (connection: DatabaseConnection) => {
    await connection.executeQuery(CompiledQuery.raw(text));
  };

  async function acquireConnection(): Promise<Connection> {
    const client = await pool.acquire();
    return {
      client,
      async executeQuery({ sql, parameters }) {
        refuseNul(parameters);
        const { command, rows, rowCount } = await pool.query(client, sql, parameters);
        if (sql === 'commit' && command === 'ROLLBACK')
          throw new Error('The transaction went on after a statement had failed, and was rolled back.');
        return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
      },
      streamQuery() {
        throw new Error('The store does not stream. Read in pages.');
      },
    };
  }

  return {
    createAdapter: () => new PostgresAdapter(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new Compiler(),
    createDriver: () => ({
      async init() {},
      acquireConnection,
      releaseConnection: async ({ client }: Connection) => pool.release(client),
      beginTransaction: run('begin'),
      commitTransaction: run('commit'),
      // A connection that cannot roll back is dropped, which does the same; the first error is the one to report.
      rollbackTransaction: (connection) => run('rollback')(connection).catch(() => {}),
      async destroy() {},
    }),
  };
}
