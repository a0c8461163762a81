import type PgBoss from 'pg-boss';
import type { Log } from '../core/log.ts';
import type { Store } from '../store/store.ts';

/**
 * Hands the ids of queued jobs to a process that serves their kind: all that differs between the engines.
 * It may lose an id or give it twice, since a job is claimed, and found again, in its record.
 */
export interface Queue {
  /** Fails if jobs of this kind could not be handed over. */
  open(kind: string): Promise<void>;
  offer(kind: string, id: string): Promise<void>;
  /** The oldest, each to one taker. */
  take(kind: string, limit: number): Promise<string[]>;
  close(): Promise<void>;
}

export function createQueue(store: Store, log: Log): Queue {
  return store.engine === 'postgres' ? sharedQueue(store, log) : localQueue();
}

/** A job stays in the process that accepted it. */
function localQueue(): Queue {
  const waiting = new Map<string, Set<string>>();
  return {
    async open() {},
    async offer(kind, id) {
      waiting.set(kind, (waiting.get(kind) ?? new Set<string>()).add(id));
    },
    async take(kind, limit) {
      const ids = [...(waiting.get(kind) ?? [])].slice(0, limit);
      for (const id of ids) waiting.get(kind)?.delete(id);
      return ids;
    },
    async close() {},
  };
}

function adapted(statement: string): string {
  return (
    statement
      // The schema is there already, and the store's role may lack the right to make one.
      .replace(/CREATE SCHEMA IF NOT EXISTS \w+/, '')
      // Two queues that are made at once deadlock, so their makers take turns.
      .replace(
        /^SELECT (\w+)\.create_queue\(.*\)$/,
        "$& FROM pg_advisory_xact_lock(hashtext('$1.create_queue'))",
      )
  );
}

/** A job goes to any replica that has room. pg-boss uses the store's own connections and schema. */
function sharedQueue(store: Store, log: Log): Queue {
  const opened = new Map<string, Promise<PgBoss>>();
  let starting: Promise<PgBoss> | undefined;

  async function start(): Promise<PgBoss> {
    try {
      const { default: Boss } = await import('pg-boss');
      const executeSql = (text: string, values: unknown[]) => store.run(adapted(text), values);
      const boss = new Boss({ db: { executeSql }, schema: store.namespace, schedule: false });
      boss.on('error', (error) => log.debug('The queue of jobs could not be tidied', { error }));
      return await boss.start();
    } catch (error) {
      starting = undefined;
      throw error;
    }
  }

  async function create(kind: string): Promise<PgBoss> {
    try {
      starting ??= start();
      const boss = await starting;
      // This policy keeps one waiting entry for each singleton key.
      await boss.createQueue(kind, { name: kind, policy: 'short', retryLimit: 0 });
      return boss;
    } catch (error) {
      opened.delete(kind);
      throw error;
    }
  }

  function bossFor(kind: string): Promise<PgBoss> {
    const ready = opened.get(kind) ?? create(kind);
    opened.set(kind, ready);
    return ready;
  }

  return {
    async open(kind) {
      await bossFor(kind);
    },
    async offer(kind, id) {
      await (await bossFor(kind)).send(kind, { id }, { singletonKey: id });
    },
    async take(kind, batchSize) {
      const boss = await bossFor(kind);
      const entries = await boss.fetch<{ id: string }>(kind, { batchSize });
      const taken = entries.map(({ id }) => id);
      if (taken.length > 0) await boss.deleteJob(kind, taken);
      return entries.map(({ data }) => data.id);
    },
    async close() {
      await (await starting?.catch(() => undefined))?.stop({ graceful: false });
    },
  };
}
