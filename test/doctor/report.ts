import type { Report } from '../../src/doctor/examine.ts';
import type { newUser } from '../hosts/home.ts';

export async function doctor(user: ReturnType<typeof newUser>, args: string[], env = {}) {
  const { code, stdout, stderr } = await user.run(['doctor', '--json', ...args], env);
  if (!stdout) throw new Error(stderr);
  const report: Report & { logs: { file: string; lines: string[] }[] } = JSON.parse(stdout);
  const of = (name?: string) => (name ? report.servers.find((each) => each.name === name) : report)?.findings;
  return {
    ...report,
    code,
    stdout,
    of,
    /** A line for each finding of a server, or of the whole. A busy machine may make any server slow. */
    said: (name?: string) =>
      of(name)
        ?.filter((finding) => finding.code !== 'slow-start')
        .map(
          (each) =>
            `${each.level} ${each.layer} ${each.code}: ${each.problem} ${each.fix} ${each.output ?? ''}`,
        )
        .join('\n'),
  };
}
