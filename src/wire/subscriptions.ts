import { RequestError } from '../core/errors.ts';
import { MAX_URI_LENGTH } from '../core/limits.ts';
import type { Change } from '../core/service.ts';

const MAX_URIS = 1000;

export function assertWatchable(uris: readonly string[]): void {
  if (uris.length <= MAX_URIS && uris.every((uri) => uri.length <= MAX_URI_LENGTH)) return;
  throw new RequestError(
    `A client can subscribe to ${MAX_URIS} URIs, each of at most ${MAX_URI_LENGTH} characters.`,
  );
}

export function toNotification(change: Change): { method: string; params?: Record<string, unknown> } {
  if ('list' in change) return { method: `notifications/${change.list}/list_changed` };
  return { method: 'notifications/resources/updated', params: { uri: change.uri } };
}
