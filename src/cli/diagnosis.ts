import type { Report, ServerReport } from '../doctor/examine.ts';
import { type Finding, hasError } from '../doctor/finding.ts';
import { createRuntime, type Runtime } from '../toolchain/runtime.ts';
import { harmless, oneLine, paint, print } from './output.ts';

const OUTPUT_WIDTH = 300;

/** Lends a runtime that keeps nothing. */
export async function withScratchRuntime(use: (runtime: Runtime) => Promise<void>): Promise<void> {
  const runtime = createRuntime({ store: ':memory:', logLevel: 'silent' });
  try {
    await use(runtime);
  } finally {
    await runtime.close();
  }
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

export function printReport({ servers, findings }: Report, write = print): void {
  for (const server of servers) {
    write(
      `${markOf(server.findings)} ${paint('bold', oneLine(server.name))}  ${paint('dim', oneLine(factsOf(server)))}`.trimEnd(),
    );
    for (const finding of server.findings) printFinding(finding, '  ', write);
  }
  if (servers.length > 0 && findings.length > 0) write();
  for (const finding of findings) printFinding(finding, '', write);
}

function markOf(findings: Finding[]): string {
  if (hasError(findings)) return paint('red', '✗');
  return findings.length > 0 ? paint('yellow', '!') : paint('green', '✓');
}

function factsOf({ tools, tokens, protocol, startMs, place }: ServerReport): string {
  return [
    tools === 0 ? 'no tools' : tools && `${count(tools, 'tool')}, about ${tokens} tokens`,
    protocol,
    startMs !== undefined && `answered in ${startMs} ms`,
    place,
  ]
    .filter(Boolean)
    .join('; ');
}

export function printFinding(
  { level, layer, code, problem, fix, output }: Finding,
  indent: string,
  write: typeof print,
): void {
  const label = paint(level === 'error' ? 'red' : 'yellow', level);
  const inner = `${indent}  `;
  write(`${indent}${label} [${layer}: ${code}] ${harmless(problem).replaceAll('\n', `\n${inner}`)}`);
  write(`${inner}Fix: ${harmless(fix).replaceAll('\n', `\n${inner}`)}`);
  for (const line of output?.split('\n') ?? [])
    write(paint('dim', `${inner}| ${harmless(line.trimEnd().slice(0, OUTPUT_WIDTH))}`));
}
