import type { ToolAnnotations } from '@modelcontextprotocol/server';
import type { Effect } from './service.ts';

export const EFFECTS: readonly Effect[] = ['read', 'write', 'destroy'];

export function annotationsFor(effect: Effect, idempotent: boolean): ToolAnnotations {
  return {
    readOnlyHint: effect === 'read',
    destructiveHint: effect === 'destroy',
    idempotentHint: idempotent,
  };
}

/** Follows the protocol's defaults: a tool that says nothing may destroy. */
export function effectOf(annotations: ToolAnnotations | undefined): Effect {
  if (annotations?.readOnlyHint === true) return 'read';
  return annotations?.destructiveHint === false ? 'write' : 'destroy';
}
