import { UsageError } from '../core/errors.ts';
import { isLegalName, MAX_NAME_LENGTH } from '../core/names.ts';
import type { ListKind } from '../core/service.ts';
import { decodeUriPart } from '../core/uri-template.ts';
import type { PreparedPrompt, PromptDefinition } from './prompt.ts';
import type { PreparedResource, ResourceDefinition } from './resource.ts';
import type { PreparedTool, ToolDefinition } from './tool.ts';

/** Tools, resources and prompts by name. */
export interface Definitions {
  tools?: Record<string, ToolDefinition>;
  resources?: Record<string, ResourceDefinition>;
  prompts?: Record<string, PromptDefinition>;
}

/** What one server offers. Everything is checked and prepared as it is added, never per request. */
export class Catalog {
  readonly tools = new Map<string, PreparedTool>();
  readonly resources = new Map<string, PreparedResource>();
  readonly prompts = new Map<string, PreparedPrompt>();
  readonly #server: string;

  constructor(server: string) {
    this.#server = server;
  }

  /** Adds all of them or none. */
  add(definitions: Definitions): void {
    const tools = this.#prepare('tool', definitions.tools);
    const resources = this.#prepare('resource', definitions.resources);
    const prompts = this.#prepare('prompt', definitions.prompts);
    const owners = new Map<string, string>();
    for (const [name, { options }] of [...this.resources, ...resources]) {
      const shape = options.uri.replace(/\{\w+\}/g, '{}');
      const owner = owners.get(shape);
      if (owner)
        throw new UsageError(`The resources "${owner}" and "${name}" have the same URI, ${options.uri}.`);
      owners.set(shape, name);
    }
    for (const [name, prepared] of tools) this.tools.set(name, prepared);
    for (const [name, prepared] of resources) this.resources.set(name, prepared);
    for (const [name, prepared] of prompts) this.prompts.set(name, prepared);
  }

  /** A fixed URI wins over a template, and an exact template over one whose last variable holds slashes. */
  findResource(uri: string): { resource: PreparedResource; variables: Record<string, string> } | undefined {
    const decoded = decodeUriPart(uri);
    for (const resource of this.resources.values()) {
      const isFixed = resource.template.variables.length === 0;
      if (isFixed && [uri, decoded].includes(resource.options.uri)) return { resource, variables: {} };
    }
    for (const loose of [false, true]) {
      for (const resource of this.resources.values()) {
        const variables = resource.template.match(uri, loose);
        if (variables) return { resource, variables };
      }
    }
    return undefined;
  }

  #prepare<Prepared>(
    kind: 'tool' | 'resource' | 'prompt',
    definitions: Record<string, { kind: string; prepare(name: string, server: string): Prepared }> = {},
  ): [string, Prepared][] {
    const list: ListKind = `${kind}s`;
    if (Array.isArray(definitions)) {
      throw new UsageError(`"${list}" is an array.`, { hint: `Give them by name: ${list}: { my_${kind} }.` });
    }
    return Object.entries(definitions).map(([name, definition]) => {
      if (definition?.kind !== kind) {
        throw new UsageError(`"${name}" in ${list} is not a ${kind}.`, {
          hint: `Make it with ${kind}({ … }).`,
        });
      }
      if (kind !== 'resource' && !isLegalName(name)) {
        throw new UsageError(`Hosts would reject the ${kind} name "${name}".`, {
          hint: `Start with a letter, and use at most ${MAX_NAME_LENGTH} of A-Z, a-z, 0-9, _ and -. Any text can go in "title".`,
        });
      }
      if (this[list].has(name)) throw new UsageError(`There is already a ${kind} named "${name}".`);
      return [name, definition.prepare(name, this.#server)];
    });
  }
}
