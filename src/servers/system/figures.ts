import { execFile } from 'node:child_process';
import { statfs } from 'node:fs/promises';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { findZone } from '../time/zones.ts';

const CPU_SAMPLE_MS = 200;

interface Usage {
  totalBytes: number;
  usedBytes: number;
  availableBytes: number;
  usedPercent: number;
}

/** No host name, since it is often its owner's name, and no paths or environment. */
export function systemInfo(): object {
  return {
    platform: os.platform(),
    release: os.release(),
    architecture: os.arch(),
    cpuModel: os.cpus()[0]?.model.trim(),
    cpuCores: os.availableParallelism(),
    totalMemoryBytes: os.totalmem(),
    uptimeSeconds: Math.round(os.uptime()),
    timezone: findZone('local'),
    nodeVersion: process.versions.node,
  };
}

export async function cpuStats(signal: AbortSignal): Promise<object> {
  const before = cpuTimes();
  await sleep(CPU_SAMPLE_MS, undefined, { signal });
  const after = cpuTimes();
  const total = after.total - before.total;
  return {
    cores: os.availableParallelism(),
    // Some sandboxes give no counters, and Windows has no load average: a zero there would be made up.
    usedPercent: total > 0 ? percent(total - (after.idle - before.idle), total) : undefined,
    sampleMs: CPU_SAMPLE_MS,
    loadAverage: os.platform() === 'win32' ? undefined : os.loadavg(),
  };
}

export async function memoryStats(): Promise<
  Usage & { limitBytes: number | undefined; serverBytes: number }
> {
  const [total, free] = [os.totalmem(), await availableMemory()];
  const limit = process.constrainedMemory();
  return {
    ...usage(total, total - free, free),
    limitBytes: limit && limit < total ? limit : undefined,
    serverBytes: process.memoryUsage.rss(),
  };
}

/** On macOS Node counts the file cache as used, so that every machine would look full. */
async function availableMemory(): Promise<number> {
  if (os.platform() !== 'darwin') return os.freemem();
  return availableIn((await promisify(execFile)('/usr/bin/vm_stat')).stdout);
}

/** The bytes that are free or can be taken back at once, by the report of `vm_stat`. */
export function availableIn(report: string): number {
  const counts = report.matchAll(/^Pages (?:free|inactive|speculative): +(\d+)/gm);
  const pageSize = Number(/page size of (\d+)/.exec(report)?.[1]);
  return [...counts].reduce((sum, [, pages]) => sum + Number(pages) * pageSize, 0);
}

/** As `df` counts: blocks kept for the administrator are neither used nor available. */
export async function diskStats(folder: string): Promise<Usage> {
  const { bsize, blocks, bfree, bavail } = await statfs(folder);
  return usage(blocks * bsize, (blocks - bfree) * bsize, bavail * bsize);
}

function usage(totalBytes: number, usedBytes: number, availableBytes: number): Usage {
  return {
    totalBytes,
    usedBytes,
    availableBytes,
    usedPercent: percent(usedBytes, usedBytes + availableBytes),
  };
}

function cpuTimes(): { idle: number; total: number } {
  const sum = { idle: 0, total: 0 };
  for (const { times } of os.cpus()) {
    sum.idle += times.idle;
    sum.total += times.user + times.nice + times.sys + times.irq + times.idle;
  }
  return sum;
}

function percent(part: number, whole: number): number {
  return whole > 0 ? Math.round((part / whole) * 1000) / 10 : 0;
}
