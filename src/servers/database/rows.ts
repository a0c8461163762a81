import type { Readable } from 'node:stream';
import { type Json, toJson } from '../../core/json.ts';
import { MiB } from '../../core/limits.ts';
import type { Caps, Rows } from './engine.ts';
import { rowTooLarge } from './errors.ts';

const MAX_ROW_BYTES = 2 * MiB;
/** What a server may send beyond the cap on bytes: before the result is full, and after. */
const SLACK_BYTES = { filling: 8 * MiB, full: MiB / 4 };

/** Takes rows as they are fetched, up to the caps. The first may pass the cap on bytes, so that it can be read. */
export class RowCollector {
  readonly caps: Caps;
  readonly #rows: Json[][] = [];
  #bytes = 0;
  isFull = false;

  constructor(caps: Caps) {
    this.caps = caps;
  }

  add(values: unknown[]): void {
    this.isFull ||= this.#rows.length === this.caps.rows || values.some(isHuge);
    if (this.isFull) return;
    const row = values.map(toCell);
    this.#bytes += Buffer.byteLength(JSON.stringify(row)) + 1;
    this.isFull = this.#bytes > (this.#rows.length === 0 ? MAX_ROW_BYTES : this.caps.bytes);
    if (!this.isFull) this.#rows.push(row);
  }

  result(columns: string[]): Rows {
    if (this.isFull && this.#rows.length === 0) throw rowTooLarge();
    return { columns, rows: this.#rows, truncated: this.isFull };
  }
}

/**
 * Collects what a server sends. Gives `false` when it gave up before the end, and the connection must be
 * closed. Bytes are counted at the socket, because a driver would hold one huge row in memory whole.
 */
export function receiveRows(
  socket: Readable,
  collector: RowCollector,
  fetch: (onRow: (values: unknown[]) => void) => Promise<unknown>,
): Promise<boolean> {
  let bytesLeft = collector.caps.bytes + SLACK_BYTES.filling;
  let rowsLeft = collector.caps.rows + 1;

  return new Promise((resolve, reject) => {
    function giveUp(): void {
      socket.pause();
      collector.isFull = true;
      resolve(false);
    }
    function onData({ length }: Buffer): void {
      bytesLeft -= length;
      if (bytesLeft < 0) giveUp();
      else if (collector.isFull) bytesLeft = Math.min(bytesLeft, SLACK_BYTES.full);
    }
    socket.on('data', onData);
    fetch((values) => (rowsLeft-- > 0 ? collector.add(values) : giveUp()))
      .finally(() => socket.off('data', onData))
      .then(() => resolve(true), reject);
  });
}

function isHuge(value: unknown): boolean {
  return (typeof value === 'string' || value instanceof Uint8Array) && value.length > MAX_ROW_BYTES;
}

function toCell(value: unknown): Json {
  if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value);
  const json = toJson(value) ?? null;
  return value instanceof Uint8Array ? { base64: json } : json;
}
