import type { Readable } from 'node:stream';
import { safeCut } from './page.ts';
import { KEY_CHARACTERS, keyHider } from './private-keys.ts';

const HEAD_BYTES = 3000;
const TAIL_BYTES = 6000;
/** Kept beyond what is shown, to recognise a key that a cut runs through. */
const KEPT = TAIL_BYTES + KEY_CHARACTERS;
// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal colours start with ESC
const COLOURS = /\x1b\[[\d;?]*[A-Za-z]/g;

/** The start and the end of a program's output, in bounded memory. */
export class Excerpt {
  #head = '';
  #tail = '';
  #length = 0;

  constructor(stream: Readable) {
    stream.on('data', (text: string) => {
      if (this.#head.length < KEPT) this.#head += text;
      this.#tail = (this.#tail + text).slice(-KEPT);
      this.#length += text.length;
    });
  }

  /** Characters so far. */
  get length(): number {
    return this.#length;
  }

  get text(): string {
    const [head, tail] = [this.#head, this.#tail];
    if (Buffer.byteLength(head) <= HEAD_BYTES + TAIL_BYTES) return head.replace(COLOURS, '');
    const first = head.slice(0, safeCut(head, Buffer.from(head).toString('utf8', 0, HEAD_BYTES).length - 1));
    const fitting = Buffer.from(tail).subarray(-TAIL_BYTES).toString().length - 3;
    const last = tail.slice(safeCut(tail, Math.max(0, tail.length - fitting)));
    const omitted = this.#length - first.length - last.length;
    if (omitted <= 0) return head.replace(COLOURS, '');
    const note = `\n[Cut: ${omitted} characters left out. To see them, send the output to a file and read that.]\n`;
    return (keyHider(head)(first) + note + keyHider(tail)(last)).replace(COLOURS, '');
  }
}
