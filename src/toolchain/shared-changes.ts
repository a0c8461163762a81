import { randomUUID } from 'node:crypto';
import { incomingChanges, outgoingChanges, type SharedChange } from '../core/changes.ts';
import { messageOf } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import type { Middleware } from '../core/service.ts';
import type { Store } from '../store/store.ts';

const TOPIC = 'changes';
const MAX_WAITING = 500;
const RETRY_MS = 1000;
const PROCESS = randomUUID();

/** `null` stands for changes too many to name: every subscriber is told to look again. */
interface Batch {
  from: string;
  changes: (SharedChange | null)[];
}

/** Carries the changes that this process's servers announce to the other replicas, and theirs to it. */
export function shareChanges(store: Store, log: Log): Middleware {
  return (inner) => {
    const closing = new AbortController();
    /** Changes that come while a batch is on its way, each once. */
    const waiting = new Map<string, SharedChange | null>();
    let sending: Promise<void> | undefined;

    function hold(change: SharedChange | null): void {
      const kept = waiting.size < MAX_WAITING ? change : null;
      waiting.set(JSON.stringify(kept), kept);
    }

    async function sendWaiting(): Promise<void> {
      while (waiting.size > 0) {
        const changes = [...waiting.values()];
        waiting.clear();
        try {
          await store.publish(TOPIC, { from: PROCESS, changes } satisfies Batch);
        } catch (error) {
          log.debug('Changes were not sent to the other replicas', { reason: messageOf(error) });
          for (const change of changes) hold(change);
          setTimeout(send, RETRY_MS).unref();
          return;
        }
      }
      sending = undefined;
    }

    function send(): void {
      if (!closing.signal.aborted) sending = sendWaiting();
    }

    function take(change: unknown): void {
      hold(change as SharedChange);
      if (!sending) send();
    }

    outgoingChanges.subscribe(take);
    void store.listen<Batch>(TOPIC, {
      signal: closing.signal,
      onMessage({ from, changes }) {
        if (from !== PROCESS) for (const change of changes) incomingChanges.publish(change);
      },
      onGap: () => incomingChanges.publish(null),
    });

    return {
      ...inner,
      async close() {
        outgoingChanges.unsubscribe(take);
        closing.abort();
        await Promise.all([inner.close(), sending]);
      },
    };
  };
}
