import type { IncomingHttpHeaders } from 'node:http';
import type { JSONRPCRequest, Tool } from '@modelcontextprotocol/server';
import { isObject } from '../core/json.ts';
import type { JsonSchema } from '../core/schema.ts';
import { TASK_METHODS } from './tasks/negotiation.ts';

// In 2026-07-28, HTTP headers repeat parts of the body for proxies. A server must refuse a request in
// which the two disagree. The SDK checks this only inside its own handler, which we do not use.

const NAME_FIELDS = new Map<string, string>([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ...TASK_METHODS.map((method) => [method, 'taskId'] as const),
]);

/** What is wrong with the headers that every request must have, if anything. */
export function standardHeaderProblem(
  request: JSONRPCRequest,
  revision: unknown,
  headers: IncomingHttpHeaders,
): string | undefined {
  if (headers['mcp-protocol-version'] !== revision) return mismatch('MCP-Protocol-Version', revision);
  if (headers['mcp-method'] !== request.method) return mismatch('Mcp-Method', request.method);
  const name = request.params?.[NAME_FIELDS.get(request.method) ?? ''];
  return typeof name === 'string' && decode(headers['mcp-name']) !== name
    ? mismatch('Mcp-Name', name)
    : undefined;
}

interface Mirror {
  header: string;
  path: string[];
}

const mirrorsByTool = new WeakMap<Tool, Mirror[]>();

/** What is wrong with the headers that a tool asks for with `x-mcp-header`, if anything. */
export function argumentHeaderProblem(
  tool: Tool,
  given: unknown,
  headers: IncomingHttpHeaders,
): string | undefined {
  let mirrors = mirrorsByTool.get(tool);
  if (!mirrors) {
    mirrors = findMirrors(tool.inputSchema as JsonSchema, []);
    mirrorsByTool.set(tool, mirrors);
  }
  for (const { header, path } of mirrors) {
    const value = path.reduce((node, key) => (isObject(node) ? node[key] : undefined), given) ?? undefined;
    const sent = headers[header.toLowerCase()];
    if (value === undefined && sent === undefined) continue;
    const text = decode(sent);
    const agrees = typeof value === 'number' ? text !== '' && Number(text) === value : text === String(value);
    if (value === undefined || !agrees) return mismatch(header, value);
  }
  return undefined;
}

function findMirrors(schema: JsonSchema, path: string[]): Mirror[] {
  const name = schema?.['x-mcp-header'];
  if (typeof name === 'string') return [{ header: `Mcp-Param-${name}`, path }];
  return Object.entries(schema?.properties ?? {}).flatMap(([key, child]) =>
    findMirrors(child, [...path, key]),
  );
}

function decode(header: string | string[] | undefined): string | undefined {
  if (typeof header !== 'string') return undefined;
  if (!header.startsWith('=?base64?') || !header.endsWith('?=')) return header;
  const encoded = header.slice('=?base64?'.length, -'?='.length);
  const bytes = Buffer.from(encoded, 'base64');
  return bytes.toString('base64') === encoded ? bytes.toString() : undefined;
}

function mismatch(header: string, value: unknown): string {
  const expected = value === undefined ? 'be absent' : `be ${JSON.stringify(value).slice(0, 200)}`;
  return `The ${header} header must ${expected}, as in the body.`;
}
