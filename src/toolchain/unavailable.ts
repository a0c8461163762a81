import { ChangeQueue } from '../core/changes.ts';
import { ToolError } from '../core/errors.ts';
import { fail } from '../core/outcomes.ts';
import { hidePaths } from '../core/paths.ts';
import type { Supervised } from '../core/supervised.ts';

/** Holds the place of an entry that cannot start, so that its state shows beside those of the others. */
export function unavailable(name: string, reason: string): Supervised {
  const info = { name, version: '0.0.0', thirdParty: true };
  const error = (): ToolError =>
    new ToolError(`The server "${name}" was not started: ${hidePaths(reason)}`, { code: 'unreachable' });
  return {
    info,
    handle: async (call) => fail(call.method, error()),
    locate() {
      throw error();
    },
    watch: (_filter, signal) => new ChangeQueue(signal),
    async close() {},
    status: () => ({ state: 'failed', error: reason }),
    isSelf: () => false,
  };
}
