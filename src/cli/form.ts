import type { ElicitResult, InputRequest } from '@modelcontextprotocol/server';
import { NO_ABILITIES } from '../core/calls.ts';
import type { JsonSchema } from '../core/schema.ts';
import type { Abilities } from '../core/service.ts';
import { areNumbered, choicesOf, type FieldValue, readField } from './form-field.ts';
import { harmless, note, oneLine, tint } from './output.ts';
import { askLine, hasTerminal, readYesOrNo } from './terminal.ts';

const CANCELLED: ElicitResult = { action: 'cancel' };

export function terminalAbilities(): Abilities {
  return { ...NO_ABILITIES, form: hasTerminal(), url: hasTerminal() };
}

/** Puts a server's question to the person at the terminal. Ctrl-D cancels it. */
export async function askOnTerminal(request: InputRequest, signal: AbortSignal): Promise<ElicitResult> {
  if (request.method !== 'elicitation/create') return CANCELLED;
  const { params } = request;
  note(`${tint('yellow', '?')} ${harmless(params.message)}`);
  if (params.mode === 'url') {
    // The parsed form shows a look-alike host name as Punycode. Opening it is left to the person.
    note(`  ${tint('cyan', oneLine(URL.parse(params.url)?.href ?? params.url))}`);
    return agree('Open this page if you trust it. Have you finished there?', signal);
  }

  const { properties = {}, required = [] } = params.requestedSchema as JsonSchema;
  // With nothing that must be filled in, the question itself is the thing to agree to.
  if (required.length === 0) {
    const agreed = await agree('Go ahead?', signal);
    if (agreed.action !== 'accept') return agreed;
  } else note(tint('dim', '  Press Ctrl-D to leave this unanswered.'));

  const content: [name: string, value: FieldValue][] = [];
  for (const [name, field] of Object.entries(properties)) {
    const filled = await askField(name, field, required.includes(name), signal);
    if (!filled) return CANCELLED;
    if (filled.value !== undefined) content.push([name, filled.value]);
  }
  return { action: 'accept', content: Object.fromEntries(content) };
}

async function agree(question: string, signal: AbortSignal): Promise<ElicitResult> {
  const typed = await askLine(`  ${question} [y/N] `, signal);
  if (typed === undefined) return CANCELLED;
  return { action: readYesOrNo(typed) ? 'accept' : 'decline' };
}

async function askField(
  name: string,
  field: JsonSchema,
  isRequired: boolean,
  signal: AbortSignal,
): Promise<{ value?: FieldValue } | undefined> {
  if (field.description) note(tint('dim', `  ${oneLine(field.description)}`));
  const choices = choicesOf(field) ?? [];
  for (const [index, { title }] of choices.entries()) {
    note(`    ${areNumbered(choices) ? `${index + 1})` : '-'} ${oneLine(title)}`);
  }
  const question = `  ${oneLine(`${field.title ?? name}${remarkOn(field, isRequired)}`)}: `;
  for (;;) {
    const typed = await askLine(question, signal);
    if (typed === undefined) return undefined;
    const isBlank = typed.trim() === '';
    if (isBlank && (field.default !== undefined || !isRequired))
      return { value: field.default as FieldValue };
    const reading = isBlank ? { problem: 'This one is needed.' } : readField(field, typed);
    if ('value' in reading) return reading;
    note(`  ${tint('red', oneLine(reading.problem))}`);
  }
}

function remarkOn(field: JsonSchema, isRequired: boolean): string {
  if (field.type === 'boolean') {
    if (field.default !== undefined) return field.default ? ' [Y/n]' : ' [y/N]';
    return isRequired ? ' [y/n]' : ' [y/n, or Enter to skip]';
  }
  const remarks = [
    field.type === 'array' && 'separate with commas',
    field.default === undefined ? !isRequired && 'optional' : `Enter for ${field.default}`,
  ].filter(Boolean);
  return remarks.length > 0 ? ` (${remarks.join('; ')})` : '';
}
