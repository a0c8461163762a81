import type { Prompt, ReadResourceResult, Resource, Tool } from '@modelcontextprotocol/server';
import type { CallOptions } from '../core/calls.ts';
import { hidePaths } from '../core/paths.ts';
import type { Service } from '../core/service.ts';
import { isSupervised, type ServerStatus } from '../core/supervised.ts';
import type { Member, NamedKind } from './member.ts';

export interface EntryStatus extends ServerStatus {
  /** The entry's key. */
  name: string;
}

/** One entry, as its operator sees it. */
export interface Inspected {
  status: EntryStatus;
  service: Service;
  /** What the entry offers, under the names that clients see. */
  list(kind: NamedKind, options: CallOptions): Promise<(Tool | Prompt)[]>;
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
    const { error, lastError: _forTheOperator, ...status } = statusOf(member);
    const shown = isSupervised(member.service) ? error : error && "See the server's log.";
    return shown ? { ...status, error: hidePaths(shown) } : status;
  });
  const { uri, mimeType } = STATUS_RESOURCE;
  return { contents: [{ uri, mimeType, text: JSON.stringify({ servers }, null, 2) }] };
}
