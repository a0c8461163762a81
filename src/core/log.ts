import { openSync, writeSync } from 'node:fs';
import { inspect } from 'node:util';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export type Log = Record<LogLevel, (message: string, fields?: Record<string, unknown>) => void>;

export interface LogOptions {
  /** `info` by default. */
  level?: LogLevel | 'silent' | undefined;
  /** Appends to this file in place of stderr. */
  file?: string | undefined;
  /** Applied to every text before it is written. */
  scrub?: ((text: string) => string) | undefined;
}

/** The operator's log: JSON Lines, or plain lines on a terminal. */
export function createLog({ level = 'info', file, scrub = (text) => text }: LogOptions = {}): Log {
  const descriptor = file === undefined ? undefined : openSync(file, 'a', 0o600);
  const isPlain = descriptor === undefined && process.stderr.isTTY;
  const threshold = level === 'silent' ? LOG_LEVELS.length : LOG_LEVELS.indexOf(level);

  function clean(value: unknown): unknown {
    if (typeof value === 'number' || typeof value === 'boolean' || value === undefined) return value;
    return scrub(
      typeof value === 'string' ? value : inspect(value, { breakLength: Number.POSITIVE_INFINITY }),
    );
  }

  function writer(entryLevel: LogLevel): Log[LogLevel] {
    if (LOG_LEVELS.indexOf(entryLevel) < threshold) return () => {};
    return (message, fields = {}) => {
      const details = Object.entries(fields)
        .map(([name, value]) => [name, clean(value)] as const)
        .filter(([, value]) => value !== undefined);
      const entry = { time: new Date().toISOString(), level: entryLevel, message: scrub(message) };
      const line = isPlain
        ? [`${entryLevel}:`, entry.message, ...details.map(([name, value]) => `${name}=${value}`)].join(' ')
        : JSON.stringify({ ...entry, ...Object.fromEntries(details), ...entry });
      if (descriptor === undefined) process.stderr.write(`${line}\n`);
      else writeSync(descriptor, `${line}\n`);
    };
  }

  return { debug: writer('debug'), info: writer('info'), warn: writer('warn'), error: writer('error') };
}
