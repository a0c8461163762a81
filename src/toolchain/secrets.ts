import { secretsAmong, secretsOfServer } from '../core/secrets.ts';
import type { Source } from './plan.ts';

export function secretsOf(source: Source): string[] {
  if (source.kind === 'builtin') return secretsAmong(source.settings);
  return source.kind === 'url' || source.kind === 'command' ? secretsOfServer(source) : [];
}
