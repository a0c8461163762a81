import type { ReadResourceResult, Resource } from '@modelcontextprotocol/server';
import { hidePaths } from '../core/paths.ts';
import { isSupervised, type ServerStatus } from '../core/supervised.ts';
import type { Member } from './member.ts';

export interface EntryStatus extends ServerStatus {
  /** The entry's key. */
  name: string;
}

export const STATUS_RESOURCE: Resource = {
  uri: 'mcpwright://servers',
  name: 'servers',
  description: 'The state of each server behind this gateway, and why one is not working.',
  mimeType: 'application/json',
};

export function statusOf({ key, service, problem }: Member): EntryStatus {
  if (isSupervised(service)) return { name: key, ...service.status() };
  return problem ? { name: key, state: 'failed', error: problem } : { name: key, state: 'running' };
}

/** An own server's fault stays in the log, as it does in a call. */
export function readStatus(members: readonly Member[]): ReadResourceResult {
  const servers = members.map((member) => {
    const { error, ...status } = statusOf(member);
    const shown = isSupervised(member.service) ? error : error && "See the server's log.";
    return shown ? { ...status, error: hidePaths(shown) } : status;
  });
  const { uri, mimeType } = STATUS_RESOURCE;
  return { contents: [{ uri, mimeType, text: JSON.stringify({ servers }, null, 2) }] };
}
