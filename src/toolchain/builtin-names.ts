import type { Source } from './plan.ts';

/** These run when no target is named. */
export const DEFAULT_TOOLCHAIN = ['workspace', 'git', 'todo', 'weather', 'time', 'system'];

/** Each has a folder in `servers/`. */
export const BUILTIN_NAMES = [...DEFAULT_TOOLCHAIN, 'database', 'api'];

/** The default toolchain keeps its own tool names everywhere. */
export function defaultPrefix(name: string, source: Source): string {
  return source.kind === 'builtin' && DEFAULT_TOOLCHAIN.includes(source.name) ? '' : name;
}
