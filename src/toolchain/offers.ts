import { setImmediate } from 'node:timers/promises';
import type { Prompt, Resource, ResourceTemplateType, Tool } from '@modelcontextprotocol/server';
import { type CallOptions, createCall, listAll } from '../core/calls.ts';
import { effectOf } from '../core/effects.ts';
import type { Service } from '../core/service.ts';
import { tokensIn } from '../core/tokens.ts';
import type { Inspected } from '../gateway/status.ts';
import { storable } from '../guards/audit/describe.ts';
import type { Redactor } from '../guards/redaction/redactor.ts';
import { type Catalog, MAX_NAME_LENGTH, MAX_OFFERS, type Offer } from '../store/servers.ts';

const MAX_DESCRIPTION_LENGTH = 300;
const OFFERS_A_TURN = 50;

type Definition = Tool | Prompt | Resource | ResourceTemplateType;

interface Listed {
  catalog: Catalog;
  /** These two count every tool, also past the ones that the catalog holds. */
  tools: number;
  tokens: number;
}

/** What a server offers, masked and bounded. Of one that is not running, only its cached tools are asked for. */
export async function listOffers(
  { status, service, list }: Inspected,
  redactor: Redactor,
  options: CallOptions,
): Promise<Listed> {
  const isRunning = status.state === 'running';
  const [tools, prompts, templates, resources] = await Promise.all([
    list('tools', options),
    isRunning ? list('prompts', options).catch(() => []) : [],
    isRunning ? listAll(service, 'resources/templates/list', options).catch(() => []) : [],
    isRunning ? firstResources(service, options).catch(() => undefined) : undefined,
  ]);

  async function describe(definitions: Definition[], hasMore = false): Promise<Catalog['tools']> {
    const items: Offer[] = [];
    for (const definition of definitions.slice(0, MAX_OFFERS)) {
      if (items.push(offerOf(definition, redactor)) % OFFERS_A_TURN === 0) await setImmediate();
    }
    return { items, hasMore: hasMore || definitions.length > MAX_OFFERS };
  }
  return {
    catalog: {
      tools: await describe(tools),
      resources: await describe([...templates, ...(resources?.resources ?? [])], !!resources?.nextCursor),
      prompts: await describe(prompts),
    },
    tools: tools.length,
    tokens: tools.reduce((sum, tool) => sum + costOf(tool), 0),
  };
}

/** A server may have a resource for every file on a disk. */
async function firstResources(
  service: Service,
  options: CallOptions,
): Promise<{ resources: Resource[]; nextCursor?: string | undefined } | undefined> {
  const outcome = await service.handle(createCall('resources/list', {}, options));
  return outcome.kind === 'done' ? outcome.result : undefined;
}

function costOf(definition: Definition): number {
  return Math.round(tokensIn(definition, Number.POSITIVE_INFINITY));
}

function offerOf(definition: Definition, redactor: Redactor): Offer {
  const { uri, uriTemplate, name, description = '' } = definition as Resource & ResourceTemplateType;
  return {
    name: storable(uri ?? uriTemplate ?? name, MAX_NAME_LENGTH, redactor),
    description: storable(description, MAX_DESCRIPTION_LENGTH, redactor),
    effect: 'inputSchema' in definition ? effectOf(definition.annotations) : undefined,
    tokens: costOf(definition),
  };
}
