import { setMaxListeners } from 'node:events';
import { ChangeQueue, LISTS } from '../core/changes.ts';
import type { Filter } from '../core/service.ts';
import type { Member } from './member.ts';
import type { View } from './view.ts';

/** One client's interest in changes, which outlasts changes to the gateway's entries. */
export class Watcher {
  readonly changes: ChangeQueue;
  readonly filter: Filter;
  #view: View | undefined;
  #following: AbortController | undefined;

  constructor(filter: Filter, signal: AbortSignal) {
    this.changes = new ChangeQueue(signal);
    this.filter = filter;
  }

  /** Listens to these servers from now on, or to none. */
  follow(view: View | undefined): void {
    this.#following?.abort();
    this.#view = view;
    if (!view) return;
    this.#following = new AbortController();
    const { signal } = this.#following;
    setMaxListeners(Number.POSITIVE_INFINITY, signal);
    const { caller, lists, uris } = this.filter;
    for (const member of view.members) {
      // Own servers hear of every URI at once, so that no change slips by while its owner is looked up.
      void this.#relay(member, { caller, lists, uris: member.isThirdParty ? [] : uris }, signal);
    }
    for (const address of uris) {
      void view.resources.find(address, { caller }).then((place) => {
        if (!place || (place.uri === address && !place.member.isThirdParty)) return;
        return this.#relay(place.member, { caller, lists: [], uris: [place.uri] }, signal, address);
      });
    }
  }

  /** Tells the client to list again: in any case, or if it can see this member. */
  relist(member?: Member): void {
    if (member && !this.#view?.members.includes(member)) return;
    for (const list of LISTS) if (this.filter.lists.includes(list)) this.changes.push({ list });
  }

  async #relay(member: Member, filter: Filter, signal: AbortSignal, address?: string): Promise<void> {
    if (filter.lists.length + filter.uris.length === 0) return;
    for await (const change of member.service.watch(filter, signal)) {
      this.changes.push(address ? { uri: address } : change);
    }
  }
}
