import { createHash } from 'node:crypto';
import { ToolError } from './errors.ts';
import { MAX_DEPTH } from './limits.ts';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Sets an own property, even one named `__proto__`. */
export function setOwn(target: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== '__proto__') target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

/**
 * Copies a value as JSON, keeping what `JSON.stringify` would throw on or silently empty:
 * a BigInt or a non-finite number becomes text, bytes base64, a Map an object and a Set an array.
 */
export function toJson(value: unknown, depth = 0): Json | undefined {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object') return undefined;
  if (depth >= MAX_DEPTH) {
    throw new ToolError(`The value refers to itself, or is nested more than ${MAX_DEPTH} levels deep.`, {
      hint: "It cannot be sent as JSON; the server's author needs to fix this.",
    });
  }
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (Array.isArray(value) || value instanceof Set) {
    return Array.from(value, (item) => toJson(item, depth + 1) ?? null);
  }
  if ('toJSON' in value && typeof value.toJSON === 'function') return toJson(value.toJSON(), depth + 1);
  const copy: Record<string, Json> = {};
  for (const [key, member] of value instanceof Map ? value : Object.entries(value)) {
    const converted = toJson(member, depth + 1);
    if (converted !== undefined) setOwn(copy, String(key), converted);
  }
  return copy;
}

/** A SHA-256 of a JSON value, in hex, that does not depend on the order of keys. */
export function digest(value: unknown): string {
  const sortKeys = (_key: string, member: unknown): unknown =>
    isObject(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member;
  return createHash('sha256')
    .update(JSON.stringify(value ?? null, sortKeys))
    .digest('hex');
}
