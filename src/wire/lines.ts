import { MAX_MESSAGE_BYTES } from '../core/limits.ts';
import { EDGE } from './excess.ts';

const NEWLINE = 10;

export interface LineHandlers {
  /** Blank lines are skipped. */
  line(text: string): void;
  /** A line past the limit is dropped as it arrives. Only its two ends are kept, to look for an id. */
  oversize(head: string, tail: string): void;
}

interface LineSplitter {
  push(chunk: Buffer): void;
  /** Delivers a last line that has no newline. */
  end(): void;
}

/** Newline framing in linear time and bounded memory. */
export function splitLines(handlers: LineHandlers, maxBytes = MAX_MESSAGE_BYTES): LineSplitter {
  let pieces: Buffer[] = [];
  let size = 0;
  let head: string | undefined;

  function hold(piece: Buffer): void {
    pieces.push(piece);
    size += piece.length;
    if (size <= maxBytes) return;
    head ??= Buffer.concat(pieces, EDGE).toString();
    pieces = [Buffer.concat(pieces.slice(-2)).subarray(-EDGE)];
  }

  function deliver(text: string): void {
    if (/\S/.test(text)) handlers.line(text);
  }

  function finish(): void {
    const text = Buffer.concat(pieces).toString();
    const oversizeHead = head;
    [pieces, size, head] = [[], 0, undefined];
    if (oversizeHead === undefined) deliver(text);
    else handlers.oversize(oversizeHead, text);
  }

  return {
    push(chunk) {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
        if (size === 0 && end - start <= maxBytes) deliver(chunk.toString('utf8', start, end));
        else {
          hold(chunk.subarray(start, end));
          finish();
        }
        start = end + 1;
      }
      if (start < chunk.length) hold(chunk.subarray(start));
    },
    end: finish,
  };
}
