import { ToolError } from '../core/errors.ts';
import type { AnyCall, Destination, Service } from '../core/service.ts';

/** After a wait: the guards further out let the call through for the tool that had its name then. */
export async function assertUnchanged(service: Service, call: AnyCall, before: Destination): Promise<void> {
  if (call.method !== 'tools/call') return;
  const { tool } = await service.locate(call);
  if (!tool || (tool.effect === before.tool?.effect && tool.idempotent === before.tool.idempotent)) return;
  throw new ToolError(`The tool "${tool.definition.name}" has changed while this call was waiting.`, {
    hint: 'It was not run in its new form. List the tools, then call again.',
    code: 'tool_changed',
  });
}
