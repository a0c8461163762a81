import { type Server, server, z } from '../../author/index.ts';
import { VERSION } from '../../core/version.ts';
import { createStore, type Store } from '../../store/store.ts';
import type { Builtin } from '../builtin.ts';
import { zoneSetting } from '../time/zones.ts';
import { Lists } from './lists.ts';
import { prompts } from './prompts.ts';
import { readTools } from './read-tools.ts';
import { resources } from './resources.ts';
import { writeTools } from './write-tools.ts';

export interface TodoOptions {
  /** A SQLite file, `:memory:` or a `postgres://` URL; by default as for `createStore`. A `Store` is left open. */
  store?: string | Store | undefined;
  /** The zone in which dates are read and shown. By default this machine's. */
  timezone?: string | undefined;
}

export function todo(options: TodoOptions = {}): Server {
  const store = typeof options.store === 'object' ? options.store : createStore({ location: options.store });
  const lists = new Lists(store, options.timezone);
  return server({
    name: 'todo',
    version: VERSION,
    tools: { ...writeTools(lists), ...readTools(lists) },
    resources: resources(lists),
    prompts: prompts(lists),
    async close() {
      lists.close();
      if (store !== options.store) await store.close();
    },
  });
}

export const builtin: Builtin<Pick<TodoOptions, 'timezone'>> = {
  settings: z.object({ timezone: zoneSetting }),
  create: ({ timezone }, { store }) => todo({ store, timezone }),
};
