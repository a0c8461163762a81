import type { Prompt, Resource, ResourceTemplateType, Tool } from '@modelcontextprotocol/server';
import { type CallOptions, type ListItems, listAll } from '../core/calls.ts';
import { effectOf } from '../core/effects.ts';
import type { JsonSchema } from '../core/schema.ts';
import type { Effect, Service } from '../core/service.ts';
import { oneLine, paint, print, type Style } from './output.ts';
import { parametersOf } from './signature.ts';

const EFFECT_STYLES: Record<Effect, Style> = { read: 'green', write: 'yellow', destroy: 'red' };
const PIPED_WIDTH = 120;
const SHOWN_RESOURCES = 20;

export interface Catalog {
  tools: Tool[];
  resources: Resource[];
  resourceTemplates: ResourceTemplateType[];
  prompts: Prompt[];
}

type Kind = 'tools' | 'resources' | 'prompts';

/** With `only`, the other lists are not asked for, and are empty. */
export async function readCatalog(
  service: Pick<Service, 'handle'>,
  options: CallOptions,
  only?: Kind,
): Promise<Catalog> {
  const list = async <M extends keyof ListItems>(method: M): Promise<ListItems[M][]> =>
    method.startsWith(only ?? '') ? listAll(service, method, options) : [];
  const [tools, resources, resourceTemplates, prompts] = await Promise.all([
    list('tools/list'),
    list('resources/list'),
    list('resources/templates/list'),
    list('prompts/list'),
  ]);
  return { tools, resources, resourceTemplates, prompts };
}

export function printCatalog(catalog: Catalog, only?: Kind): void {
  const { tools, resources, resourceTemplates, prompts } = catalog;
  if (only && Object.values(catalog).flat().length === 0) print(`There are no ${only}.`);
  printSection('Tools', tools, printTool);
  // A workspace has a resource for each file, which would scroll the tools away.
  printSection('Resources', resources, (each, index) => {
    if (only || index < SHOWN_RESOURCES) printItem(each.uri, '', each.description ?? each.title);
    else if (index === SHOWN_RESOURCES) print(`  … and ${resources.length - index} more; --json shows all.`);
  });
  printSection('Resource templates', resourceTemplates, (each) =>
    printItem(each.uriTemplate, '', each.description ?? each.title),
  );
  printSection('Prompts', prompts, ({ name, arguments: parameters = [], description }) => {
    const names = parameters.map((each) => `${each.name}${each.required ? '' : '?'}`);
    printItem(name, oneLine(`(${names.join(', ')})`), description);
  });
}

function printSection<Item>(
  title: string,
  items: Item[],
  printOne: (item: Item, index: number) => void,
): void {
  if (items.length === 0) return;
  print(paint('bold', `${title} (${items.length})`));
  items.forEach(printOne);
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
