import type { ServerResponse } from 'node:http';
import { ExplainedError } from '../../core/errors.ts';
import type { Endpoint } from '../endpoint.ts';
import { sendJson } from './responder.ts';

/** These paths need no key, so one look at the store answers all who ask within this time. */
const FRESH_MS = 250;

interface Health {
  status: 'ok' | 'draining' | 'store_unavailable';
  reason?: string;
}

/** `/healthz` says that the process is well; `/readyz`, that its store is too. */
export function healthChecks(
  endpoint: Endpoint,
  checkStore: () => Promise<unknown>,
): (path: '/healthz' | '/readyz', response: ServerResponse) => Promise<void> {
  let latest: Promise<Health> | undefined;

  async function lookAtStore(): Promise<Health> {
    try {
      await checkStore();
      return { status: 'ok' };
    } catch (error) {
      return {
        status: 'store_unavailable',
        ...(error instanceof ExplainedError && { reason: error.message }),
      };
    } finally {
      setTimeout(() => {
        latest = undefined;
      }, FRESH_MS).unref();
    }
  }

  return async (path, response) => {
    let health: Health = { status: endpoint.isDraining ? 'draining' : 'ok' };
    if (path === '/readyz' && !endpoint.isDraining) {
      latest ??= lookAtStore();
      health = await latest;
    }
    sendJson(response, health.status === 'ok' ? 200 : 503, JSON.stringify(health));
  };
}
