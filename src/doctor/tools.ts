import { isObject } from '../core/json.ts';
import { PAGER_NAME } from '../core/paging.ts';
import { type JsonSchema, resolveReference } from '../core/schema.ts';
import { tokensIn } from '../core/tokens.ts';
import { HOSTS, type Host } from '../hosts/hosts.ts';
import { specIssues } from '../wire/spec-check.ts';
import { error, type Finding, some, warning } from './finding.ts';

type Tool = Record<string, unknown>;

/** A tenth of a common context window, paid in every request. */
const COSTLY_TOKENS = 20_000;
const MAX_DESCRIPTION_LENGTH = 2048;
const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

/** What a model is shown of these tools. */
export function tokensOf(tools: Tool[]): number {
  const shown = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  return Math.round(tokensIn(shown, Number.POSITIVE_INFINITY));
}

/** What is wrong with one server's tools. Each kind of fault is one finding. */
export function checkTools(server: string, tools: Tool[], host: Host | undefined): Finding[] {
  const findings: Finding[] = [];
  function report(
    make: typeof error,
    code: Finding['code'],
    faultOf: (tool: Tool, name: string) => unknown,
    problem: string,
    fix: string,
  ): void {
    const named = tools.flatMap((tool) => {
      const fault = faultOf(tool, String(tool.name));
      return fault ? [`"${tool.name}"${typeof fault === 'string' ? ` (${fault})` : ''}`] : [];
    });
    if (named.length > 0) findings.push(make(code, `${problem}: ${some(named)}.`, fix));
  }
  const seen = new Set<string>();
  const { form = '', max = 0 } = host?.toolNames ?? {};

  report(
    error,
    'tool-name',
    (_, name) => !/^[\w-]{1,64}$/.test(name),
    'Model APIs reject these tool names',
    'Use up to 64 ASCII letters, digits, "_" and "-". Behind a mcpwright config, they are renamed.',
  );
  report(
    error,
    'tool-name',
    (_, name) => seen.has(name) || !seen.add(name),
    'These tools are listed twice',
    'Give each a name of its own.',
  );
  report(
    warning,
    'tool-name',
    (_, name) => form && form.replace('{server}', () => server).replace('{tool}', () => name).length > max,
    `With the server's name added, ${host?.title} cuts or drops names over ${max} characters`,
    'Shorten the name of the entry.',
  );
  report(
    error,
    'tool-schema',
    (tool) => specIssues('Tool', tool)[0],
    'A host refuses the whole list over these malformed tools',
    'Give each an inputSchema with "type": "object", and leave out what is null.',
  );
  report(
    error,
    'tool-schema',
    ({ inputSchema }) => ['anyOf', 'oneOf', 'allOf'].find((key) => key in Object(inputSchema)),
    "Anthropic's API rejects a union at the top of a schema",
    'Make it one object, with the union in a property.',
  );
  report(
    error,
    'tool-schema',
    ({ inputSchema }) => firstFault(inputSchema, invalidity),
    'These schemas are not valid',
    'Correct them to JSON Schema 2020-12.',
  );
  report(
    warning,
    'tool-schema',
    ({ inputSchema }) => firstFault(inputSchema, lacksItems),
    'OpenAI and Gemini models reject an array without "items"',
    'Say what the array holds; "items": {} takes anything.',
  );
  report(
    warning,
    'description',
    ({ description }) => !String(description ?? '').trim(),
    'These tools have no description, so a model must guess when to use them',
    'Say in a sentence what each does.',
  );
  report(
    warning,
    'description',
    ({ description }) => String(description).length > MAX_DESCRIPTION_LENGTH,
    'Claude Code cuts off descriptions longer than 2 KB',
    'Shorten them, and put what matters first.',
  );

  const tokens = tokensOf(tools);
  if (tokens > COSTLY_TOKENS) {
    const costly = tools.map((tool) => [tool.name, tokensOf([tool])] as const).sort((a, b) => b[1] - a[1]);
    const problem = `Its list costs about ${tokens} tokens in every request. The most: ${some(costly.map(([name, cost]) => `"${name}" ${cost}`))}.`;
    findings.push(
      warning(
        'token-cost',
        problem,
        'Shorten descriptions and schemas, or hide tools with "exclude" or tool search in a mcpwright config.',
      ),
    );
  }
  return findings;
}

/** What is wrong only with the servers together. `names` are as a host would get them. */
export function checkTogether(
  servers: { name: string; names: string[] }[],
  host: Host | undefined,
  isBehindGateway: boolean,
): Finding[] {
  const findings: Finding[] = [];
  const owners = new Map<string, string[]>();
  for (const { name, names } of servers) {
    for (const tool of new Set(names)) owners.set(tool, [...(owners.get(tool) ?? []), name]);
  }
  const clashes = [...owners].filter(([tool, names]) => names.length > 1 && tool !== PAGER_NAME);
  if (clashes.length > 0) {
    const problem = `These tool names clash across servers: ${some(clashes.map(([tool, names]) => `"${tool}" (${names.join(', ')})`))}.`;
    findings.push(
      isBehindGateway
        ? error('name-clash', problem, 'Give one of the entries another "prefix".')
        : warning(
            'name-clash',
            `${problem} A host or its model may call the wrong one.`,
            'Turn one off, or join them with "mcpwright import", which gives each a prefix.',
          ),
    );
  }
  const count = servers.reduce((sum, { names }) => sum + names.length, 0);
  const exceeded = (host ? [host] : HOSTS).filter(({ maxTools = count }) => count > maxTools);
  // A gateway turns to tool search by itself.
  if (exceeded.length > 0 && !isBehindGateway) {
    const problem = `There are ${count} tools; ${exceeded.map(({ title, maxTools }) => `${title} takes ${maxTools}`).join(', ')}.`;
    findings.push(
      (host ? error : warning)(
        'tool-count',
        problem,
        'Turn some off, or serve them through mcpwright, which offers a search past 50 tools.',
      ),
    );
  }
  return findings;
}

type Test = (schema: JsonSchema, root: JsonSchema) => string | undefined;

function invalidity(
  { type = [], required = [], properties = {}, $ref }: JsonSchema,
  root: JsonSchema,
): string | undefined {
  const odd = [type].flat().find((name) => !TYPES.includes(name));
  if (odd !== undefined) return `there is no type ${JSON.stringify(odd)}`;
  if (!Array.isArray(required)) return '"required" is not a list';
  if (typeof $ref === 'string' && /^#\/[^%]*$/.test($ref) && !resolveReference($ref, root))
    return `${$ref} leads nowhere`;
  const key =
    properties === root.properties &&
    Object.keys(Object(properties)).find((name) => !/^[\w.-]{1,64}$/.test(name));
  return key ? `model APIs reject the parameter name "${key}"` : undefined;
}

function lacksItems({ type, items, prefixItems }: JsonSchema): string | undefined {
  return [type].flat().includes('array') && !(items ?? prefixItems) ? 'no "items"' : undefined;
}

function firstFault(root: unknown, test: Test): string | undefined {
  const queue: [schema: unknown, name: string][] = [[root, '']];
  for (const [schema, name] of queue) {
    if (!isObject(schema)) continue;
    const fault = test(schema, root as JsonSchema);
    if (fault) return name ? `${name}: ${fault}` : fault;
    for (const key of ['properties', '$defs', 'definitions'])
      for (const [child, member] of Object.entries(Object(schema[key]))) queue.push([member, child]);
    for (const key of ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf'])
      for (const member of [schema[key]].flat()) queue.push([member, name]);
  }
  return undefined;
}
