import { UsageError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { didYouMean } from '../core/suggest.ts';
import type { GatewayEntries, Profiles } from './entry.ts';
import type { Gather } from './gather.ts';
import { Member } from './member.ts';
import { type Send, View } from './view.ts';

export interface Parts {
  gather: Gather;
  send: Send;
  log: Log | undefined;
}

/** One version of a gateway's entries and profiles. */
export class Lineup {
  readonly members: readonly Member[];
  readonly profiles: Profiles;
  /** By profile; only those that have been used. */
  readonly views = new Map<string | undefined, View>();
  readonly #parts: Parts;

  constructor(entries: GatewayEntries, profiles: Profiles, parts: Parts) {
    validate(entries, profiles);
    this.profiles = profiles;
    this.#parts = parts;
    this.members = Object.entries(entries).map(([key, given]) => {
      const member = new Member(key, 'service' in given ? given : { service: given });
      member.onRenamed = (kind) => {
        for (const view of this.views.values()) view[kind].forget();
      };
      return member;
    });
  }

  has(profile: string | undefined): boolean {
    return profile === undefined || Object.hasOwn(this.profiles, profile);
  }

  view(profile: string | undefined): View {
    const known = this.views.get(profile);
    if (known) return known;
    if (profile !== undefined && !this.has(profile)) {
      throw new UsageError(`There is no profile ${JSON.stringify(profile.slice(0, 100))}.`, {
        hint:
          didYouMean(profile, Object.keys(this.profiles)) ??
          'Profiles are set under "profiles" in the config.',
      });
    }
    const { gather, send, log } = this.#parts;
    const members = this.members.filter(
      ({ key }) => profile === undefined || this.profiles[profile]?.includes(key),
    );
    const view = new View(members, gather, send, log);
    this.views.set(profile, view);
    return view;
  }

  async check(profile: string | undefined): Promise<void> {
    const view = this.view(profile);
    await Promise.all([view.tools.list({}), view.prompts.list({})]);
  }

  retire(): void {
    for (const member of this.members) member.retire();
  }
}

function validate(entries: GatewayEntries, profiles: Profiles): void {
  const hint = "For example gateway({ stock, docs: remote('https://example.com/mcp') }).";
  if (Array.isArray(entries))
    throw new UsageError('A gateway takes its servers by key, not as an array.', { hint });
  for (const [key, given] of Object.entries(entries)) {
    if (typeof given?.['service' as never] !== 'object' && typeof given?.['handle' as never] !== 'function') {
      throw new UsageError(`The gateway's entry "${key}" is not a server.`, { hint });
    }
  }
  for (const [profile, keys] of Object.entries(profiles)) {
    const missing = keys.find((key) => !Object.hasOwn(entries, key));
    if (missing === undefined) continue;
    throw new UsageError(`The profile "${profile}" names "${missing}", which is not one of the servers.`, {
      hint: didYouMean(missing, Object.keys(entries)),
    });
  }
}
