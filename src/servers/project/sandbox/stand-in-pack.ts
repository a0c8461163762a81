import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';

/** Shorter than 16 bytes, so that its length fits in the byte that gives its type. */
const CONTENT = '[protected]\n';
const BLOB = 3;

function uint32(...values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  for (const [index, value] of values.entries()) bytes.writeUInt32BE(value, 4 * index);
  return bytes;
}

/**
 * A git pack, with a version 1 index, that has a placeholder under each of these ids. git stops at a missing
 * blob, but does not check the content of one that it only prints or compares.
 */
export function standInPack(ids: readonly string[]): { pack: Buffer; idx: Buffer } {
  const sorted = ids.toSorted().map((id) => Buffer.from(id, 'hex'));
  const checksum = (bytes: Buffer): Buffer =>
    createHash(sorted[0]?.length === 32 ? 'sha256' : 'sha1')
      .update(bytes)
      .digest();
  const header = Buffer.concat([Buffer.from('PACK'), uint32(2, sorted.length)]);
  const entry = Buffer.concat([Buffer.of((BLOB << 4) | CONTENT.length), deflateSync(CONTENT)]);
  const objects = Buffer.concat([header, ...sorted.map(() => entry)]);
  const fanOut = Array.from(
    { length: 256 },
    (_, byte) => sorted.findLastIndex((id) => id.readUInt8() <= byte) + 1,
  );
  const rows = sorted.flatMap((id, index) => [uint32(header.length + index * entry.length), id]);
  const table = Buffer.concat([uint32(...fanOut), ...rows, checksum(objects)]);
  return { pack: Buffer.concat([objects, checksum(objects)]), idx: Buffer.concat([table, checksum(table)]) };
}
