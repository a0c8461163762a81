import { randomInt } from 'node:crypto';
import type { InputRequest } from '@modelcontextprotocol/server';
import { abilityFor } from '../core/ask.ts';
import { INTERNAL_ERROR, ToolError } from '../core/errors.ts';
import { UNFINISHED } from '../core/jobs.ts';
import { toJson } from '../core/json.ts';
import { MAX_REPLY_BYTES, MiB } from '../core/limits.ts';
import { fail, failureOf } from '../core/outcomes.ts';
import type { NeedsInput, Outcome } from '../core/service.ts';
import { textOf } from './replies.ts';
import { jobOf, MAX_WORK_BYTES, type Report, type Row, type Work, workOf } from './table.ts';

// The life of a job. Each step gives the columns that change, or nothing where it does not apply.

export type Step = (row: Row) => Partial<Row> | undefined;

/** How long a process may be silent before its jobs count as abandoned. */
export const LEASE_MS = 10_000;
const MAX_CRASHES = 3;
const MAX_TURNS = 100;
/** Leaves room for what a reply has around a report. */
const MAX_REPORT_BYTES = MAX_REPLY_BYTES - MiB / 16;

export const JOB_ID = /^job_[a-z]{28}$/;

/** 131 random bits. It has no digits, which redaction could take for a phone or card number. */
export function newId(): string {
  return `job_${String.fromCharCode(...Array.from({ length: 28 }, () => 97 + randomInt(26)))}`;
}

export function encodeWork(work: Work): string {
  const text = JSON.stringify(work);
  if (Buffer.byteLength(text) <= MAX_WORK_BYTES) return text;
  throw new ToolError(`A job's arguments and answers cannot be larger than ${MAX_WORK_BYTES / MiB} MiB.`, {
    hint: 'Send less at a time.',
    code: 'invalid_arguments',
  });
}

function encodeReport(report: Report): string {
  const text = JSON.stringify(toJson(report));
  if (Buffer.byteLength(text) <= MAX_REPORT_BYTES) return text;
  throw new ToolError('The job ran, but what it returned is too large to send.', { hint: 'Ask for less.' });
}

/** For any process that serves the tool. */
const QUEUED: Partial<Row> = { status: 'queued', worker: null, lease_until: 0, progress: null, report: null };

function ended(status: Row['status'], report?: Report): Partial<Row> {
  return { status, worker: null, work: null, report: report ? encodeReport(report) : null };
}

export function claim(worker: string): Step {
  return ({ status, turn }) =>
    status === 'queued'
      ? { status: 'running', turn: turn + 1, worker, lease_until: Date.now() + LEASE_MS }
      : undefined;
}

/** A step that only the run of this turn may take, and only while nobody has ended it. */
export function during(turn: number, step: Step): Step {
  return (row) => (row.status === 'running' && row.turn === turn ? step(row) : undefined);
}

/**
 * A handler that blocks its process can be given up for dead and then finish. Its result is better than
 * "interrupted" or a second run.
 */
export function evenIfAbandoned(turn: number, step: Step): Step {
  return (row) =>
    ['running', 'queued', 'interrupted'].includes(row.status) && row.turn === turn ? step(row) : undefined;
}

export const cancel: Step = ({ status }) => (UNFINISHED.includes(status) ? ended('cancelled') : undefined);

export function failWith(error: NonNullable<Report['error']>): Step {
  return () => ended('failed', { error });
}

/** Records how a round ended. */
export function conclude(outcome: Outcome<'tools/call'>): Step {
  return (row) => {
    try {
      if (outcome.kind === 'input') return ask(row, outcome);
      const { result } = outcome;
      if (failureOf(result)?.code !== 'internal') return ended('completed', { result });
      return ended('failed', { error: { code: INTERNAL_ERROR, message: textOf(result) } });
    } catch (error) {
      if (error instanceof ToolError) return conclude(fail('tools/call', error))(row);
      throw error;
    }
  };
}

function ask(row: Row, { requests, resume }: NeedsInput): Partial<Row> {
  const before = workOf(row);
  const asked = Object.entries(requests);
  if (row.turn > MAX_TURNS) throw new ToolError(`The job was still asking after ${MAX_TURNS} rounds.`);
  if (asked.some(([, request]) => !before.client.can[abilityFor(request)])) {
    throw new ToolError('The job stopped at a question that its client does not support.', {
      hint: 'Tell the user; it works from a client that can be asked.',
      code: 'cannot_ask',
    });
  }
  const work = encodeWork({ ...before, resume, answers: {} });
  if (asked.length === 0) return { ...QUEUED, work };
  const questions = Object.fromEntries(asked.map(([key, request]) => [`${row.turn}.${key}`, request]));
  return { status: 'asking', worker: null, work, report: encodeReport({ questions }) };
}

export function answer(given: Record<string, unknown>): Step {
  return (row) => {
    if (row.status !== 'asking') return undefined;
    const asked: [string, InputRequest][] = Object.entries(jobOf(row).questions ?? {});
    const open = asked.filter(([key]) => !Object.hasOwn(given, key));
    if (open.length === asked.length) return undefined;
    const before = workOf(row);
    const fresh = asked.flatMap(([key]) =>
      Object.hasOwn(given, key) ? [[key.slice(key.indexOf('.') + 1), given[key]]] : [],
    );
    const work = encodeWork({ ...before, answers: { ...before.answers, ...Object.fromEntries(fresh) } });
    if (open.length === 0) return { ...QUEUED, work };
    return { work, report: encodeReport({ questions: Object.fromEntries(open) }) };
  };
}

/** Its process has stopped. Crashes are counted, since the job may be what causes them. */
export function abandon(cause: 'shutdown' | 'crash'): Step {
  return (row) => {
    const crashes = row.crashes + (cause === 'crash' ? 1 : 0);
    if (row.idempotent && crashes < MAX_CRASHES) return { ...QUEUED, crashes };
    const message = row.idempotent
      ? `The job was interrupted: its server stopped ${crashes} times while running it. Tell the user.`
      : 'The job was interrupted: its server stopped while running it. It may have taken effect, in whole or in part, and was not run again. Check what happened before you start it anew.';
    return ended('interrupted', { error: { code: INTERNAL_ERROR, message } });
  };
}
