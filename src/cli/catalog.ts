import type { Prompt, Resource, ResourceTemplateType, Tool } from '@modelcontextprotocol/server';
import { type CallOptions, listAll } from '../core/calls.ts';
import { effectOf } from '../core/effects.ts';
import type { JsonSchema } from '../core/schema.ts';
import type { Effect, Service } from '../core/service.ts';
import { oneLine, paint, print, type Style } from './output.ts';
import { parametersOf } from './signature.ts';

const EFFECT_STYLES: Record<Effect, Style> = { read: 'green', write: 'yellow', destroy: 'red' };
const PIPED_WIDTH = 120;

export interface Catalog {
  tools: Tool[];
  resources: Resource[];
  resourceTemplates: ResourceTemplateType[];
  prompts: Prompt[];
}

export async function readCatalog(service: Pick<Service, 'handle'>, options: CallOptions): Promise<Catalog> {
  const [tools, resources, resourceTemplates, prompts] = await Promise.all([
    listAll(service, 'tools/list', options),
    listAll(service, 'resources/list', options),
    listAll(service, 'resources/templates/list', options),
    listAll(service, 'prompts/list', options),
  ]);
  return { tools, resources, resourceTemplates, prompts };
}

export function printCatalog({ tools, resources, resourceTemplates, prompts }: Catalog): void {
  printSection('Tools', tools, printTool);
  printSection('Resources', resources, (each) => printItem(each.uri, '', each.description ?? each.title));
  printSection('Resource templates', resourceTemplates, (each) =>
    printItem(each.uriTemplate, '', each.description ?? each.title),
  );
  printSection('Prompts', prompts, ({ name, arguments: parameters = [], description }) => {
    const names = parameters.map((each) => `${each.name}${each.required ? '' : '?'}`);
    printItem(name, oneLine(`(${names.join(', ')})`), description);
  });
}

function printSection<Item>(title: string, items: Item[], printOne: (item: Item) => void): void {
  if (items.length === 0) return;
  print(paint('bold', `${title} (${items.length})`));
  for (const item of items) printOne(item);
  print();
}

function printTool({ name, description, inputSchema, annotations }: Tool): void {
  const effect = effectOf(annotations);
  const parameters = parametersOf(inputSchema as JsonSchema).map((each) => oneLine(each));
  const lines = [''];
  const room = width() - name.length - `  ()  [${effect}]`.length;
  for (const [index, parameter] of parameters.entries()) {
    const current = lines.pop() ?? '';
    const piece = index < parameters.length - 1 ? `${parameter},` : parameter;
    if (current === '' || current.length + piece.length < room) lines.push(`${current} ${piece}`.trim());
    else lines.push(current, piece);
  }
  const signature = lines.join(`\n${' '.repeat(name.length + '  ('.length)}`);
  printItem(name, `(${signature})  ${paint(EFFECT_STYLES[effect], `[${effect}]`)}`, description);
}

function printItem(name: string, rest: string, description: string | undefined): void {
  print(`  ${paint('cyan', oneLine(name))}${rest}`);
  if (description) print(`      ${paint('dim', oneLine(description, width() - 7))}`);
}

function width(): number {
  return Math.max(process.stdout.columns || PIPED_WIDTH, 40);
}
