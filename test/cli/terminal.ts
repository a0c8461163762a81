import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { CLI } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { lacks } from '../support/programs.ts';

const RELAY = `
import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])) % 256)
`;

/** For `describe.skipIf`. */
export const lacksTerminal = () =>
  lacks('python3 with its pty module', spawnSync('python3', ['-c', 'import pty']).status === 0);

/** Runs the built command line in a real pseudo-terminal. It is hung up on when the test ends. */
export function startInTerminal(
  args: string[],
  { cwd = tempFolder(), env }: { cwd?: string; env?: Record<string, string | undefined> } = {},
) {
  const child = spawn('python3', ['-c', RELAY, process.execPath, CLI, ...args], {
    cwd,
    env: { ...process.env, TERM: 'xterm-256color', CI: undefined, NO_COLOR: undefined, ...env },
  });
  let raw = '';
  let seen = 0;
  child.stdout.setEncoding('utf8').on('data', (text) => {
    raw += text;
  });
  child.stdin.on('error', () => {});
  const exited = once(child, 'close').then(([code]) => code as number | null);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  const screen = () => stripVTControlCharacters(raw).replaceAll('\r\n', '\n');

  /** Waits for text that comes after whatever was waited for last. */
  async function waitFor(text: string) {
    await expect.poll(() => screen().slice(seen)).toContain(text);
    seen = screen().indexOf(text, seen) + text.length;
  }

  return {
    exited,
    /** Everything shown so far, without colours; `raw` has every byte. */
    screen,
    raw: () => raw,
    waitFor,
    /** Presses keys, such as '\x03' for Ctrl-C. */
    press: (keys: string) => child.stdin.write(keys),
    /** Waits for a question, then types a line. */
    async answer(question: string, line: string) {
      await waitFor(question);
      child.stdin.write(`${line}\r`);
    },
  };
}
