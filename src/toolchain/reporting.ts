import { messageOf } from '../core/errors.ts';
import type { Service } from '../core/service.ts';
import type { Inspected } from '../gateway/status.ts';
import { wantsReports } from '../store/servers.ts';
import type { Reporter } from './reporter.ts';
import type { Runtime } from './runtime.ts';

const LOOK_MS = 1000;

/** What a process serves. */
export interface Served {
  /** A gateway also names the servers in it. */
  service: Service & { inspect?(): Inspected[] };
  url: string | undefined;
  host(): string | undefined;
}

/**
 * Keeps the store told about this process's servers, for the console. Where no console has been used,
 * neither the store nor the reporter is loaded.
 */
export function startReporting(served: Served, runtime: Runtime): { close(): Promise<void> } {
  let reporter: Reporter | undefined;
  let turn: Promise<void> | undefined;

  async function report(): Promise<void> {
    reporter ??= new (await import('./reporter.ts')).Reporter(served, runtime);
    await reporter.report();
  }
  const complain = (error: unknown): void =>
    runtime.log.debug('The servers could not be reported to the store', { reason: messageOf(error) });

  const timer = setInterval(() => {
    if (turn || !(reporter || wantsReports(runtime.store))) return;
    turn = report()
      .catch(complain)
      .finally(() => {
        turn = undefined;
      });
  }, LOOK_MS).unref();

  return {
    async close() {
      clearInterval(timer);
      await turn;
      await reporter?.close().catch(complain);
    },
  };
}
