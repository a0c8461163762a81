import type { AgentEvent, EndEvent, EndReason, ToolResultEvent } from '../../agent/events.ts';
import { textOfPart } from '../content.ts';
import { writeStdout } from '../exit.ts';
import { harmless, note, noteError, oneLine, printJsonLines, printText, tint } from '../output.ts';
import { createDisplay } from '../progress.ts';

const ARGUMENTS_WIDTH = 400;
const RESULT_WIDTH = 100;
const ERROR_WIDTH = 400;

const NEXT_STEPS: Partial<Record<EndReason, string>> = {
  max_steps: 'Raise --max-steps, or ask for less.',
  max_tokens: 'Raise --max-tokens, or ask for less.',
  repeating: 'Ask in other words, or try another model.',
  context_full: 'The budget is --context-tokens; --on and --profile choose the tools.',
  cut_off: 'Raise --max-output-tokens, or ask for less.',
};

export interface View {
  show(event: AgentEvent): void;
  /** Ends the current line, before a question is put. */
  makeRoom(): void;
}

export function createView(isJson: boolean): View {
  return isJson ? { show: showAsJson, makeRoom() {} } : createTextView();
}

function showAsJson(event: AgentEvent): void {
  printJsonLines([event]);
  if (event.type === 'end') noteShortfall(event);
}

/** A terminal gets text as it comes. A pipe gets the answer alone, once it is known to be the answer. */
function createTextView(): View {
  const display = createDisplay();
  let streaming: 'text' | 'reasoning' | undefined;
  let isMidLine = false;
  let held = '';

  const write = (text: string): unknown =>
    streaming === 'text' ? writeStdout(text) : process.stderr.write(tint('dim', text));

  function makeRoom(): void {
    display.clear();
    if (isMidLine) write('\n');
    isMidLine = false;
    streaming = undefined;
  }

  function stream(kind: 'text' | 'reasoning', text: string): void {
    if (kind === 'text' && !process.stdout.isTTY) held += text;
    else if (kind === 'text' || process.stderr.isTTY) {
      if (streaming !== kind) makeRoom();
      streaming = kind;
      write(harmless(text));
      isMidLine = !text.endsWith('\n');
    }
  }

  function show(event: AgentEvent): void {
    if (event.type === 'tool-progress')
      display.progress({ ...event, message: `${event.name} ${event.message ?? ''}` });
    else if (event.type === 'text' || event.type === 'reasoning') stream(event.type, event.text);
    else showLine(event);
  }

  function showLine(event: AgentEvent): void {
    makeRoom();
    if (held.trim() !== '' && event.type !== 'retry') {
      if (event.type === 'end' && event.reason === 'answered') printText(held);
      else note(harmless(held.trim()));
    }
    held = '';
    if (event.type === 'tool-call') {
      const { name, arguments: args } = event;
      const shown = typeof args === 'string' ? args : JSON.stringify(args);
      note(`${tint('cyan', `→ ${oneLine(name)}`)} ${oneLine(shown, ARGUMENTS_WIDTH)}`);
    } else if (event.type === 'tool-result') noteResult(event);
    else if (event.type === 'notice') note(tint('yellow', oneLine(event.message)));
    else if (event.type === 'end') noteEnd(event);
    else if (event.type === 'retry') {
      const when = event.delayMs > 0 ? ` in ${duration(event.delayMs)}` : '';
      note(tint('yellow', `Trying again${when}. ${oneLine(event.message)}`));
    }
  }

  return { show, makeRoom };
}

function noteResult({ name, isError, code, content, durationMs }: ToolResultEvent): void {
  const text =
    code === 'approval_required'
      ? 'Not run: it needs approval. Use a terminal, or add --yes.'
      : content.map(textOfPart).join(' ');
  const outcome = isError ? tint('red', `✗ ${oneLine(name)} failed`) : tint('green', `✓ ${oneLine(name)}`);
  const preview = oneLine(text, isError ? ERROR_WIDTH : RESULT_WIDTH);
  note(`${outcome} (${duration(durationMs)}) ${tint('dim', preview)}`);
}

function noteEnd(event: EndEvent): void {
  const { reason, text, steps, usage } = event;
  noteShortfall(event);
  if (reason === 'answered' && text === '') note(tint('yellow', 'The model ended without a word.'));
  if (steps === 0) return;
  const cached = usage.cachedInputTokens > 0 ? ` (${usage.cachedInputTokens} cached)` : '';
  const tokens = `${usage.inputTokens} in${cached}, ${usage.outputTokens} out`;
  note(tint('dim', `Tokens${usage.estimated ? ' (estimated)' : ''}: ${tokens}. Steps: ${steps}.`));
}

function noteShortfall({ reason, message }: EndEvent): void {
  if (!message || reason === 'cancelled') return;
  noteError([message, NEXT_STEPS[reason]].filter(Boolean).join('\n'));
}

function duration(ms: number): string {
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
}
