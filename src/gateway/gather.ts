import { messageOf } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import type { Member } from './member.ts';

/** Asks several servers the same thing. One that fails, or takes too long, is left out of the answers. */
export type Gather = <T>(
  members: readonly Member[],
  ask: (member: Member) => Promise<T>,
) => Promise<Map<Member, T>>;

interface Settings {
  waitMs: number;
  log: Log | undefined;
  /** A server that was left out has answered. */
  onArrival(member: Member): void;
}

export function createGather({ waitMs, log, onArrival }: Settings): Gather {
  function report(member: Member, error: unknown): void {
    const problem = messageOf(error);
    // Third-party servers log their own troubles.
    if (problem !== member.problem && !member.isThirdParty) {
      log?.error('A server could not be listed', { server: member.key, error });
    }
    member.problem = problem;
  }

  return <T>(members: readonly Member[], ask: (member: Member) => Promise<T>) =>
    new Promise<Map<Member, T>>((resolve) => {
      const answers = new Map<Member, T>();
      const pending = new Set(members);
      let timer: NodeJS.Timeout | undefined;

      function finish(): void {
        for (const member of pending) member.isLate = true;
        resolve(
          new Map(members.flatMap((each) => (answers.has(each) ? [[each, answers.get(each) as T]] : []))),
        );
      }

      // The wait starts anew with each answer: servers that start side by side slow each other down.
      function review(): void {
        clearTimeout(timer);
        const waited = [...pending];
        if (waited.length === 0) finish();
        else if (answers.size > 0 && waited.every((member) => member.isThirdParty)) {
          timer = setTimeout(finish, waited.every((member) => member.isLate) ? 0 : waitMs);
        }
      }

      async function hear(member: Member): Promise<void> {
        try {
          answers.set(member, await ask(member));
          member.problem = undefined;
          if (member.isLate) onArrival(member);
          member.isLate = false;
        } catch (error) {
          report(member, error);
        }
        pending.delete(member);
        review();
      }

      for (const member of members) void hear(member);
      review();
    });
}
