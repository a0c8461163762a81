import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { aroundTool, type ToolCall } from '../../core/around.ts';
import { LOCAL_CALLER } from '../../core/calls.ts';
import { ToolError } from '../../core/errors.ts';
import { ownScript } from '../../core/own-package.ts';
import { dataFolder } from '../../core/paths.ts';
import { commandLine } from '../../core/quote.ts';
import type { Middleware } from '../../core/service.ts';
import type { Store } from '../../store/store.ts';
import { withDeadline } from '../deadline.ts';
import type { Rules, RulesFor } from '../policies.ts';
import { runAndSettle } from '../start.ts';
import { inSeconds } from '../timeout.ts';
import { requestApproval, takeDenial } from './pending.ts';
import { askForApproval, keyOf } from './question.ts';
import { recall, remember } from './remembered.ts';
import { type Subject, subjectOf, toolUseOf } from './subject.ts';
import { findTicket, grantTicket, restoreTicket, spendTicket, type Ticket } from './tickets.ts';

interface ApprovalOptions {
  store: Store;
  redactor: { text(text: string): string };
}

const CHANGED = 'The tool, or its reason to ask, has changed since you chose to always allow it.';

/** Keeps a call that may destroy something from running until a person has agreed to it. */
export function approval(rulesFor: RulesFor, { store, redactor }: ApprovalOptions): Middleware {
  async function referToTerminal(subject: Subject, rules: Rules): Promise<ToolError> {
    if (await takeDenial(store, subject)) return declined();
    const id = await requestApproval(store, subject, rules.approvalExpiry);
    const home = process.env.MCPWRIGHT_HOME ? ", with the server's MCPWRIGHT_HOME set" : '';
    const isElsewhere = store.engine === 'postgres' || (store.file && dirname(store.file) !== dataFolder());
    const where = isElsewhere ? ", with the server's --config or MCPWRIGHT_STORE" : home;
    const steps = [
      `Ask the user to run this in a terminal of their own${where}:`,
      `  mcpwright approve ${id}`,
      // Only the person at this machine is told its paths.
      ...(subject.caller === LOCAL_CALLER.id ? withThisCopy(id) : []),
      'They can also approve it on the web page that "mcpwright console" opens.',
      'Once they have, make this same call again, with the same arguments. You cannot approve it yourself.',
    ];
    return new ToolError(`"${subject.tool}" needs a person's approval, and was not run.`, {
      hint: steps.join('\n'),
      code: 'approval_required',
    });
  }

  /** Spends an approval of this call, asking for one where there is none. */
  async function obtain(call: ToolCall, subject: Subject, rules: Rules): Promise<Ticket> {
    const ticket = await call.ask.once(keyOf(subject), async (): Promise<Ticket> => {
      const expiresAt = Date.now() + rules.approvalExpiry;
      return (await findTicket(store, subject)) ?? { id: randomUUID(), turn: 0, isGranted: false, expiresAt };
    });
    let shouldRemember = false;
    if (!ticket.isGranted) {
      if (!call.client.can.form) throw await referToTerminal(subject, rules);
      const answer = await askForApproval(call.ask, subject);
      if (answer.action === 'decline') throw declined();
      // A host without a person at it dismisses every question.
      if (answer.action !== 'accept') throw await referToTerminal(subject, rules);
      await grantTicket(store, subject, ticket);
      shouldRemember = answer.content.remember;
    }
    if (!(await spendTicket(store, ticket))) {
      if (!call.client.can.form) throw await referToTerminal(subject, rules);
      throw new ToolError('The approval for this call has expired or was already used.', {
        hint: 'Nothing more was done. Make the call anew, and the user will be asked again.',
        code: 'approval_required',
      });
    }
    if (shouldRemember) await remember(store, subject);
    return ticket;
  }

  return aroundTool(async (call, next) => {
    const rules = rulesFor(call);
    if (rules.approval === 'skip') return next();
    const { effect, needsApproval } = call.tool;
    const verdict = needsApproval
      ? await withDeadline(call, rules, needsApproval, checkTimedOut)
      : effect === 'destroy';
    if (verdict === false && rules.approval !== 'required') return next();

    const use = toolUseOf(call, verdict);
    const remembered = await recall(store, use);
    if (remembered === 'yes') return next();
    const reasons = [remembered === 'changed' && CHANGED, verdict].filter((each) => typeof each === 'string');
    const subject = subjectOf(
      use,
      call.params.arguments ?? {},
      reasons.join(' ') || undefined,
      redactor.text,
    );
    const ticket = await obtain(call, subject, rules);

    return runAndSettle(call, next, async (fate) => {
      if (fate !== 'paused' && fate !== 'refused') return;
      // The ticket is the value that this round's state keeps, so only the next round has the new turn.
      ticket.turn = fate === 'paused' ? ticket.turn + 1 : 0;
      await restoreTicket(store, ticket);
    });
  });
}

/** The name alone would have npx fetch a package, which need not be this one. */
function withThisCopy(id: string): string[] {
  try {
    const command = commandLine(['node', ownScript(), 'approve', id]);
    return ['or, where that command is not found, as when mcpwright was started with npx:', `  ${command}`];
  } catch {
    return [];
  }
}

function declined(): ToolError {
  return new ToolError('The user declined this call, so it was not run.', {
    hint: 'Do not try it again or get round it; ask the user what they want.',
    code: 'approval_declined',
  });
}

function checkTimedOut(elapsed: number): ToolError {
  return new ToolError(`The check whether this call needs approval timed out after ${inSeconds(elapsed)}.`, {
    hint: 'Nothing was done. Try again later.',
    code: 'timeout',
  });
}
