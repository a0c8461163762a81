import { randomBytes } from 'node:crypto';
import type { Implementation } from '@modelcontextprotocol/client';
import type { ClientInfo } from '../../core/service.ts';
import { VERSION } from '../../core/version.ts';

const NAME = 'mcpwright';
const MAX_MARKS = 32;

/**
 * Finds loops of gateways. Each entry has a mark, and gives it after the `+` of its client version, followed by
 * the marks of the entries that led to the request. An entry that finds its own there has been come back to.
 */
export class Trail {
  readonly #mark = randomBytes(6).toString('hex');
  /** A list is read apart from any one request, so it is on behalf of all who have lately asked for one. */
  #listers: string[] = [];

  isOn(client: ClientInfo): boolean {
    return marksOf(client)?.includes(this.#mark) === true;
  }

  listedFor(client: ClientInfo): void {
    const marks = marksOf(client);
    if (marks) this.#listers = [...new Set([...marks, ...this.#listers])].slice(0, MAX_MARKS);
  }

  /** How we introduce ourselves when we connect or list. */
  identity(marks: readonly string[] = this.#listers): Implementation {
    return { name: NAME, version: `${VERSION}+${[this.#mark, ...marks].join('.')}` };
  }

  identityFor(client: ClientInfo): Implementation {
    return this.identity(marksOf(client) ?? []);
  }
}

function marksOf({ name, version }: ClientInfo): string[] | undefined {
  return name === NAME ? version?.match(/(?<=[+.])[\da-f]{12}(?=\.|$)/g)?.slice(0, MAX_MARKS) : undefined;
}
