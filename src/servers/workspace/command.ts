import type { Context } from '../../author/index.ts';
import { commandEnvironment } from '../project/environment.ts';
import { Excerpt } from '../project/excerpt.ts';
import { type Launch, start } from '../project/process.ts';
import type { Project } from '../project/project.ts';
import type { Sandbox } from '../project/sandbox/sandbox.ts';

interface CommandResult {
  stdout: string;
  stderr: string;
  exitCode: number;
  timedOut: boolean;
  sandboxed: boolean;
  notes: string[];
}

const PROGRESS_MS = 1000;
const SANDBOX_SYMPTOM =
  /read-only file system|not permitted|permission denied|resolve host|EAI_AGAIN|ENOTFOUND|name resolution|network is unreachable|connect tunnel failed|resource busy|no such file|command not found|cannot find module/i;

export async function runCommand(
  project: Project,
  sandbox: Sandbox,
  { command, timeout }: { command: string; timeout: number },
  { signal, progress }: Context,
): Promise<CommandResult> {
  const confined = (await sandbox.lacking()) ? undefined : await sandbox.confine(command);
  const running = start(confined?.launch ?? plainShell(project, command), signal);
  const [stdout, stderr] = [new Excerpt(running.stdout), new Excerpt(running.stderr)];
  let [seconds, timedOut] = [0, false];
  // The output itself is left out: a piece of it could hold a part of a secret.
  const ticker = setInterval(
    () =>
      progress(
        ++seconds,
        Math.max(seconds, timeout),
        `Running; ${stdout.length + stderr.length} characters of output`,
      ),
    PROGRESS_MS,
  );
  const deadline = setTimeout(() => {
    timedOut = true;
    running.stop();
  }, timeout * 1000);
  const exitCode = await running.ended.finally(() => {
    clearInterval(ticker);
    clearTimeout(deadline);
  });
  const notes = (await confined?.sweep()) ?? [];
  signal.throwIfAborted();

  const output = { stdout: stdout.text, stderr: stderr.text };
  if (timedOut)
    notes.push(
      `Timed out after ${timeout} s, and ended with all that it started. If it needs longer, raise "timeout".`,
    );
  if ((output.stdout + output.stderr).includes('\ufffd'))
    notes.push(
      'Some output is not UTF-8, and is garbled. Send it to a file and read that with its "encoding".',
    );
  if (confined && exitCode !== 0 && SANDBOX_SYMPTOM.test(output.stdout + output.stderr)) {
    notes.push(
      'The sandbox may be the cause: a command sees only the workspace, the system, toolchains and the folders in the "allowRead" setting, writes only in the workspace and $TMPDIR, cannot change .git or use protected files, and reaches only the hosts in the "allowDomains" setting.',
    );
  }
  return { ...output, exitCode, timedOut, sandboxed: confined !== undefined, notes };
}

function plainShell(project: Project, command: string): Launch {
  const place = { cwd: project.root, env: commandEnvironment(project) };
  if (process.platform !== 'win32') return { ...place, argv: ['/bin/sh', '-c', command] };
  // Programs print in the console's code page, so it is set to UTF-8 first.
  const shell = process.env.ComSpec ?? 'cmd.exe';
  const env = { ...place.env, PYTHONUTF8: '1' };
  return { ...place, env, argv: [shell, '/d', '/s', '/c', `"chcp 65001>nul & ${command}"`], verbatim: true };
}

export function describeResult({ stdout, stderr, exitCode, notes }: CommandResult): string {
  const streams = Object.entries({ stdout, stderr }).filter(([, text]) => text !== '');
  return [
    `Exit code ${exitCode}.`,
    ...notes,
    ...streams.map(([name, text]) => `${name}:\n${text.trimEnd()}`),
  ].join('\n');
}
