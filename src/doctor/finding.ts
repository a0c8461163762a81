/** Each kind of finding, and where its cause lies. docs/troubleshooting.md explains them. */
const LAYERS = {
  'broken-config': 'config',
  'ignored-setting': 'config',
  'not-started': 'config',
  'no-servers': 'config',
  'missing-variable': 'config',
  'command-not-found': 'process',
  'not-on-path': 'process',
  'relative-path': 'process',
  'missing-path': 'process',
  'not-built': 'process',
  'missing-module': 'process',
  'module-type': 'process',
  'old-node': 'process',
  'early-exit': 'process',
  'slow-start': 'process',
  'outlives-stdin': 'process',
  unreachable: 'process',
  'stdout-noise': 'protocol',
  'no-answer': 'protocol',
  'protocol-mismatch': 'protocol',
  'bad-reply': 'protocol',
  unauthorized: 'protocol',
  'wrong-transport': 'protocol',
  'tool-name': 'tools',
  'tool-schema': 'tools',
  'tool-count': 'tools',
  description: 'tools',
  'name-clash': 'tools',
  'token-cost': 'tools',
} as const;

type Code = keyof typeof LAYERS;

export interface Finding {
  level: 'error' | 'warning';
  layer: (typeof LAYERS)[Code];
  code: Code;
  problem: string;
  fix: string;
  /** What the server printed. */
  output?: string | undefined;
}

export function error(code: Code, problem: string, fix: string, output?: string): Finding {
  return { level: 'error', layer: LAYERS[code], code, problem, fix, output };
}

export function warning(code: Code, problem: string, fix: string, output?: string): Finding {
  return { ...error(code, problem, fix, output), level: 'warning' };
}

export function mistake({ message, hint }: { message: string; hint: string | undefined }): Finding {
  return error('broken-config', message, hint ?? 'Correct it.');
}

export function hasError(findings: Finding[]): boolean {
  return findings.some(({ level }) => level === 'error');
}

/** What was learnt by starting one server. */
export interface Examination {
  findings: Finding[];
  protocol?: string | undefined;
  startMs?: number | undefined;
  /** As the server listed them: they may be malformed. */
  tools?: Record<string, unknown>[] | undefined;
  /** It does not take `initialize`, or wants a sign-in that we may hold. */
  needsFullClient?: 'for 2026' | 'to sign in' | undefined;
}

const MAX_NAMED = 5;

export function some(names: string[]): string {
  const rest = names.length - MAX_NAMED;
  return names.slice(0, MAX_NAMED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}
