import { type Examination, hasError, warning } from './finding.ts';
import { checkLaunch, type Launch, missingArguments } from './launch.ts';
import { checkNode } from './node-version.ts';
import { explainNoise } from './noise.ts';
import { explainExit, explainSilence, warningsOnStderr } from './stderr.ts';
import { runProgram } from './stdio.ts';

/** Examines a server that speaks on stdio. */
export async function examineProgram(launch: Launch, timeoutMs: number): Promise<Examination> {
  const findings = checkLaunch(launch);
  if (hasError(findings)) return { findings };
  const { command, args, env, cwd } = launch;
  const target = { command, args, env, cwd };
  const run = await runProgram(target, timeoutMs);
  findings.push(...(await checkNode(launch, run.exit !== undefined)));

  if (run.exit) findings.push(explainExit(run, env), ...missingArguments(launch));
  else {
    if (run.noise.length > 0) findings.push(await explainNoise(run, target, timeoutMs));
    if (run.unanswered) findings.push(explainSilence(run, timeoutMs));
    findings.push(...warningsOnStderr(run));
  }
  if (run.outlivedStdin) {
    const problem =
      'It keeps running after its stdin has closed, so each restart of a host may leave one behind.';
    findings.push(
      warning(
        'outlives-stdin',
        problem,
        "Exit when stdin ends; in Node: process.stdin.on('end', () => process.exit()).",
      ),
    );
  }
  return { ...run.examination, findings: [...findings, ...run.examination.findings] };
}
