import type { Builtin } from '../servers/builtin.ts';
import type { Source } from './plan.ts';

/** These run when no target is named. */
export const DEFAULT_TOOLCHAIN = ['workspace', 'git', 'todo', 'weather', 'time', 'system'];

const LOADERS: Record<string, () => Promise<{ builtin: Builtin }>> = {
  workspace: () => import('../servers/workspace/index.ts'),
  git: () => import('../servers/git/index.ts'),
  todo: () => import('../servers/todo/index.ts'),
  weather: () => import('../servers/weather/index.ts'),
  time: () => import('../servers/time/index.ts'),
  system: () => import('../servers/system/index.ts'),
  database: () => import('../servers/database/index.ts'),
  api: () => import('../servers/api/index.ts'),
};

export const BUILTIN_NAMES = Object.keys(LOADERS);

export async function loadBuiltin(name: string): Promise<Builtin> {
  return (await (LOADERS[name] as () => Promise<{ builtin: Builtin }>)()).builtin;
}

/** The default toolchain keeps its own tool names everywhere. */
export function defaultPrefix(name: string, source: Source): string {
  return source.kind === 'builtin' && DEFAULT_TOOLCHAIN.includes(source.name) ? '' : name;
}
