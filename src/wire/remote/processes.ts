import { type ChildProcess, spawnSync } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import spawn from 'cross-spawn';
import { CHAIN_VARIABLE, type CommandTarget, fingerprint } from './target.ts';

const IS_WINDOWS = process.platform === 'win32';
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const LAST_GRACE_MS = 100;

const INHERITED = IS_WINDOWS
  ? `APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES
     SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR`
  : 'HOME LANG LC_ALL LC_CTYPE LOGNAME SHELL TERM TMPDIR TZ USER';

const running = new Set<ChildProcess>();

/** Starts a child as the head of a tree of processes, which ends with it or with this process. */
export function startTree(target: CommandTarget): ChildProcess {
  const child = spawn(target.command, [...(target.args ?? [])], {
    cwd: target.cwd,
    env: environmentFor(target),
    detached: !IS_WINDOWS,
    windowsHide: true,
  });
  if (child.pid === undefined) return child;
  if (running.size === 0) guardExit('prependListener');
  running.add(child);
  const forget = (): void => {
    // Windows finds a tree only through its living head, and soon gives the id to another process.
    if (!IS_WINDOWS) signalTree(child, 'SIGKILL');
    running.delete(child);
    if (running.size === 0) guardExit('off');
  };
  // On Windows a missing command ends with `error` in place of `exit`.
  return child.once('exit', forget).once('close', forget);
}

export function signalTree(child: ChildProcess, signal: 'SIGTERM' | 'SIGKILL'): void {
  if (!running.has(child) || child.pid === undefined) return;
  try {
    if (IS_WINDOWS) spawnSync('taskkill', ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true });
    else process.kill(-child.pid, signal);
  } catch {
    // The whole tree has ended already.
  }
}

function environmentFor(target: CommandTarget): NodeJS.ProcessEnv {
  const names = [...INHERITED.split(/\s+/), 'MCPWRIGHT_HOME'];
  const given = Object.entries(target.env ?? {});
  return {
    ...Object.fromEntries(names.map((name) => [name, process.env[name]])),
    // A host started from the dock has no version manager on its PATH, but npx sits beside node.
    PATH: [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter),
    ...Object.fromEntries(given.map(([name, value]) => [IS_WINDOWS ? name.toUpperCase() : name, value])),
    [CHAIN_VARIABLE]: [process.env[CHAIN_VARIABLE], fingerprint(target)].filter(Boolean).join(),
  };
}

function guardExit(change: 'prependListener' | 'off'): void {
  const events: NodeJS.EventEmitter = process;
  events[change]('exit', endAll);
  for (const signal of SIGNALS) events[change](signal, onSignal);
}

/** Nothing asynchronous runs once the process is exiting. */
function endAll(): void {
  for (const child of running) signalTree(child, 'SIGTERM');
  if (IS_WINDOWS) return;
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LAST_GRACE_MS);
  for (const child of running) signalTree(child, 'SIGKILL');
}

/** A signal that nobody else handles ends the process without an `exit` event. */
function onSignal(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 1) return;
  endAll();
  guardExit('off');
  process.kill(process.pid, signal);
}
