import type { Prompt, Resource, ResourceTemplateType, Tool } from '@modelcontextprotocol/server';
import { effectOf } from '../../core/effects.ts';
import type { JsonSchema } from '../../core/schema.ts';
import type { Effect } from '../../core/service.ts';
import type { Catalog } from '../catalog.ts';
import { parametersOf, plainForm } from '../signature.ts';
import { code, text } from './markdown.ts';

const EFFECTS: Record<Effect, string> = {
  read: 'Changes nothing.',
  write: 'Makes changes.',
  destroy: 'May destroy data.',
};
const MAX_NESTING = 3;

/** A catalog as blocks of Markdown. `serverOf` names each tool's server, where there are several. */
export function referenceOf(catalog: Catalog, serverOf: Map<Tool, string>): string[] {
  const { tools, resources, resourceTemplates, prompts } = catalog;
  const servers = [...new Set(tools.map((tool) => serverOf.get(tool)))];
  const addresses = [...resources, ...resourceTemplates].map(describeResource).join('\n');
  return [
    ...servers.flatMap((server) => [
      server === undefined ? '## Tools' : `## Tools of ${code(server)}`,
      ...tools.filter((tool) => serverOf.get(tool) === server).flatMap(describeTool),
    ]),
    ...(addresses ? ['## Resources', addresses] : []),
    ...(prompts.length > 0 ? ['## Prompts', ...prompts.flatMap(describePrompt)] : []),
  ].filter(Boolean);
}

function describeTool({ name, description, annotations, inputSchema, outputSchema }: Tool): string[] {
  const input = inputSchema as JsonSchema;
  const output = parametersOf((outputSchema ?? {}) as JsonSchema).join(', ');
  return [
    `### ${code(name)}`,
    ...paragraphs(description),
    `*${EFFECTS[effectOf(annotations)]}*`,
    describeFields(input, input, 0).join('\n'),
    output && `Returns ${code(`{ ${output} }`)}.`,
  ];
}

function describeFields(schema: JsonSchema, root: JsonSchema, depth: number): string[] {
  const signatures = parametersOf(schema, root);
  return Object.values(schema.properties ?? {}).flatMap((given, index) => {
    const field = plainForm(given, root);
    const inner = field.type === 'array' ? plainForm(field.items, root) : field;
    const signature = signatures[index] ?? '';
    // A signature cuts a long list of choices short.
    const choices = signature.includes('| …')
      ? inner.enum?.map((each) => code(JSON.stringify(each)))
      : undefined;
    const remarks = [text(field.description ?? ''), choices && `(One of ${choices.join(', ')}.)`];
    const isDescribed = Object.values(inner.properties ?? {}).some(
      (each) => plainForm(each, root).description,
    );
    return [
      '  '.repeat(depth) + item(signature, remarks),
      ...(isDescribed && depth < MAX_NESTING ? describeFields(inner, root, depth + 1) : []),
    ];
  });
}

function describeResource(resource: Resource | ResourceTemplateType): string {
  const { description, title, mimeType } = resource;
  const address = 'uriTemplate' in resource ? resource.uriTemplate : resource.uri;
  return item(address, [text(description ?? title ?? ''), mimeType && `(${text(mimeType)})`]);
}

function describePrompt({ name, description, arguments: parameters = [] }: Prompt): string[] {
  const items = parameters.map((each) =>
    item(each.name + (each.required ? '' : '?'), [text(each.description ?? '')]),
  );
  return [`### ${code(name)}`, ...paragraphs(description), items.join('\n')];
}

function item(subject: string, remarks: (string | undefined)[]): string {
  const said = remarks.filter(Boolean).join(' ');
  return `- ${code(subject)}${said && ` — ${said}`}`;
}

function paragraphs(description = ''): string[] {
  return description.split('\n').map(text);
}
