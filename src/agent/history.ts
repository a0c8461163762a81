import type {
  LanguageModelV3ReasoningPart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
} from '@ai-sdk/provider';
import { estimateTokens, type Part, textPart, tokensInParts } from './content.ts';

export type Said = LanguageModelV3TextPart | LanguageModelV3ReasoningPart | LanguageModelV3ToolCallPart;

export interface CallResult {
  id: string;
  name: string;
  isError: boolean;
  parts: Part[];
}

/** A model's calls and their results are one entry, so nothing can part them. */
export type Entry = { role: 'user'; parts: Part[] } | { role: 'model'; said: Said[]; results: CallResult[] };

const GAP: Entry = { role: 'user', parts: [textPart('[Earlier messages were left out here to save room.]')] };
const REMOVED = [textPart('[This result was removed to save room. The call was made.]')];
const CUT = '\n[The rest was cut to fit the context. Ask for less at a time.]';
const NO_IMAGE = textPart('[An image was here, which cannot be shown to you.]');
const TOKENS_PER_MESSAGE = 8;
const SHORTEST_CUT = 60;
/** Trimming goes below the budget, so that the next steps can use the provider's cache. */
const TRIM_TO = 0.8;

const sizeOf = measuredOnce(tokensInParts);
const sizeOfSaid = measuredOnce(tokensInSaid);

/** What the model is told of a conversation. */
export class History {
  entries: Entry[] = [];
  /** What the user asked in this turn, and in the first. */
  #task: Entry[] = [];
  #firstTask: Entry[] | undefined;

  get tokens(): number {
    return this.entries.reduce((sum, entry) => sum + tokensInEntry(entry), 0);
  }

  beginTurn(task: Entry[]): void {
    this.#task = task;
    this.#firstTask ??= task;
    this.entries.push(...task);
  }

  /** Takes back a message that the API did not accept, so that it cannot spoil the later ones. */
  withdraw(task: Entry[]): void {
    this.entries = this.entries.filter((entry) => !task.includes(entry));
    if (this.#firstTask === task) this.#firstTask = undefined;
  }

  /** Gives a way back from what is trimmed or dropped after this. */
  checkpoint(): () => void {
    const { entries } = this;
    const saved = [...entries, ...entries.flatMap(resultsOf)].map((each) => [each, { ...each }] as const);
    return () => {
      this.entries = entries;
      for (const [each, content] of saved) Object.assign(each, content);
    };
  }

  /** Gives up the least useful parts first. False if even the task and the latest step do not fit. */
  trim(budget: number): boolean {
    const task = new Set(this.#task);
    if (this.#task.reduce((sum, entry) => sum + tokensInEntry(entry), 0) > budget) return false;
    const latest = this.entries.at(-1);
    const older = this.entries.filter((entry) => entry !== latest && !task.has(entry));
    const isFirstTask = (entry: Entry): boolean => this.#firstTask?.includes(entry) === true;

    let excess = this.tokens - budget * TRIM_TO;
    for (const result of older.flatMap(resultsOf)) {
      const saved = sizeOf(result.parts) - sizeOf(REMOVED);
      if (excess <= 0 || saved <= 0) continue;
      result.parts = REMOVED;
      excess -= saved;
    }
    this.#drop(
      older.filter((entry) => !isFirstTask(entry)),
      budget * TRIM_TO,
    );
    if (latest) cutResults(resultsOf(latest), this.tokens - budget);
    this.#drop(older.filter(isFirstTask), budget);
    return this.tokens <= budget;
  }

  /** False if there were none. */
  dropImages(): boolean {
    const holders = this.entries
      .flatMap<{ parts: Part[] }>((entry) => (entry.role === 'user' ? entry : entry.results))
      .filter(({ parts }) => parts.some(({ type }) => type === 'image'));
    for (const holder of holders)
      holder.parts = holder.parts.map((part) => (part.type === 'image' ? NO_IMAGE : part));
    return holders.length > 0;
  }

  /** False if there was none. */
  dropReasoning(): boolean {
    let hadAny = false;
    for (const entry of this.entries) {
      if (entry.role === 'user') continue;
      const rest = entry.said.filter(({ type }) => type !== 'reasoning');
      hadAny ||= rest.length < entry.said.length;
      entry.said = rest;
    }
    return hadAny;
  }

  /** Drops the oldest of `candidates` until the rest is within `target`, and marks where they were. */
  #drop(candidates: Entry[], target: number): void {
    let excess = this.tokens - target;
    if (excess <= 0) return;
    excess += tokensInEntry(GAP);
    const dropped = new Set([GAP]);
    for (const entry of candidates) {
      if (excess <= 0 || entry === GAP) continue;
      dropped.add(entry);
      excess -= tokensInEntry(entry);
    }
    this.entries = this.entries
      .map((entry) => (dropped.has(entry) ? GAP : entry))
      .filter((entry, index, all) => entry !== GAP || all[index - 1] !== GAP);
  }
}

function resultsOf(entry: Entry): CallResult[] {
  return entry.role === 'model' ? entry.results : [];
}

/** Content is replaced and never changed, so each list is measured once. */
function measuredOnce<T extends object>(measure: (content: T) => number): (content: T) => number {
  const sizes = new WeakMap<T, number>();
  return (content) => {
    const size = sizes.get(content) ?? TOKENS_PER_MESSAGE + measure(content);
    sizes.set(content, size);
    return size;
  };
}

function tokensInEntry(entry: Entry): number {
  if (entry.role === 'user') return sizeOf(entry.parts);
  return entry.results.reduce((sum, { parts }) => sum + sizeOf(parts), sizeOfSaid(entry.said));
}

export function tokensInSaid(said: Said[]): number {
  return estimateTokens(said.map((part) => ('text' in part ? part.text : [part.toolName, part.input])));
}

/** Short results stay whole, and the long ones share what room is left. */
function cutResults(results: CallResult[], excess: number): void {
  if (excess <= 0) return;
  let room = results.reduce((sum, { parts }) => sum + sizeOf(parts), 0) - excess;
  const bySize = results.toSorted((a, b) => sizeOf(a.parts) - sizeOf(b.parts));
  for (const [index, result] of bySize.entries()) {
    const share = Math.max(room / (bySize.length - index), SHORTEST_CUT);
    if (sizeOf(result.parts) > share) result.parts = startOf(result.parts, share);
    room -= sizeOf(result.parts);
  }
}

function startOf(parts: Part[], tokens: number): Part[] {
  let text = parts.map((part) => (part.type === 'text' ? part.text : NO_IMAGE.text)).join('\n');
  const room = tokens - TOKENS_PER_MESSAGE - estimateTokens(CUT);
  for (let size = estimateTokens(text); size > room; size = estimateTokens(text)) {
    text = text.slice(0, Math.floor((text.length * room) / size));
  }
  return [textPart(text.replace(/[\ud800-\udbff]$/, '') + CUT)];
}
