import { useEffect } from 'preact/hooks';
import type { Action, Api } from '../api.ts';
import { kept, shared } from './shared.ts';
import { t } from './words.ts';

const ANSWER_LIMIT_MS = 30_000;
const READING_MS = 4000;

/** Not a cookie, which every port of this host would get, and gone with the tab. Empty when signed out. */
export const session = kept(sessionStorage, 'session', '');
/** Why the last request failed; empty if it did not. */
export const trouble = shared('');

let troubledAt = 0;

/** A failure stays long enough to be read, though other requests succeed meanwhile. */
function report(problem: string): void {
  if (problem) troubledAt = Date.now();
  if (problem || Date.now() - troubledAt > READING_MS) trouble.set(problem);
}

type Input<Name extends keyof Api> = Api[Name] extends Action<infer Given> ? Given : never;
type Output<Name extends keyof Api> = Awaited<ReturnType<Api[Name]['run']>>;

/** Gives `undefined` after a failure, which it has put on show. */
export async function ask<Name extends keyof Api>(
  name: Name,
  input: Input<Name>,
): Promise<Output<Name> | undefined> {
  const token = session.value;
  try {
    const response = await fetch(`api/${name}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-console-session': token },
      body: JSON.stringify(input),
      signal: AbortSignal.timeout(ANSWER_LIMIT_MS),
    });
    const answer = await response.json();
    report(response.ok || response.status === 401 ? '' : answer.error.message);
    if (response.status === 401 && token === session.value) session.set('');
    return response.ok ? answer : undefined;
  } catch {
    report(t.offline);
    return undefined;
  }
}

/**
 * Runs `look` now, and again after the pause that it gives, until it gives none or `subject` changes.
 * Each look stands alone, so any replica can answer it.
 */
export function useLive(look: (over: AbortSignal) => Promise<number | undefined>, subject: unknown[]): void {
  useEffect(() => {
    const over = new AbortController();
    let timer: number | undefined;
    async function turn(): Promise<void> {
      timer = undefined;
      const pause = await look(over.signal);
      if (pause !== undefined && !over.signal.aborted) timer = window.setTimeout(turn, pause);
    }
    // A browser slows the timers of a hidden tab to one a minute.
    function catchUp(): void {
      if (document.hidden || timer === undefined) return;
      clearTimeout(timer);
      void turn();
    }
    document.addEventListener('visibilitychange', catchUp, { signal: over.signal });
    void turn();
    return () => {
      over.abort();
      clearTimeout(timer);
    };
  }, subject);
}

/** For what need not be fresh while nobody looks. */
export function whileSeen(pause: number): number {
  return document.hidden ? 600_000 : pause;
}
