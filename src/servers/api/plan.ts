import { messageOf, UsageError } from '../../core/errors.ts';
import { createCredentials, type Fixed } from './credentials.ts';
import { type Source, unusable } from './document.ts';
import { type Inputs, inputsOf } from './inputs.ts';
import { locateService } from './location.ts';
import { listOperations, type Operation, selectOperations } from './operations.ts';
import { parseDocument } from './parse.ts';
import type { Endpoint } from './routes.ts';
import { describedAs } from './schemas.ts';
import type { Settings } from './settings.ts';

const MAX_DESCRIPTION_LENGTH = 1000;

/** All that is kept of a document. It is plain data, so that another thread can work it out. */
export interface Plan {
  origin: string;
  secrets: string[];
  /** The query keys and cookies that the settings own, in lower case. */
  ownKeys: string[];
  /** Those that are no tools too. */
  endpoints: Endpoint[];
  /** Each a `Route` as JSON, which crosses between threads at once and can be read a little at a time. */
  routes: string[];
  leftOut: { operation: string; reason: string }[];
}

/** A tool, and all of its request that does not depend on the arguments. */
export interface Route extends Endpoint, Inputs {
  name: string;
  description: string;
  base: string;
  fixed: Fixed[];
}

export async function makePlan(source: Source, settings: Settings): Promise<Plan> {
  const document = await parseDocument(source).catch((cause) => Promise.reject(unusable(settings, cause)));
  const operations = listOperations(document);
  const { base, baseFor } = locateService(operations, settings);
  const { secrets, ownKeys, isFixed, fixedFor } = createCredentials(document, settings);
  const endpoints = operations.map(({ method, path }) => ({ method, path }));
  const plan: Plan = { origin: base.origin, secrets, ownKeys, endpoints, routes: [], leftOut: [] };

  for (const operation of selectOperations(operations, settings)) {
    const { name, method, path } = operation;
    try {
      const route: Route = {
        name,
        description: describe(operation),
        method,
        path,
        base: baseFor(operation).href,
        fixed: fixedFor(operation.security),
        ...inputsOf(operation, document, isFixed),
      };
      plan.routes.push(JSON.stringify(route));
    } catch (error) {
      plan.leftOut.push({ operation: `${method} ${path}`, reason: messageOf(error) });
    }
  }
  if (plan.routes.length > 0) return plan;
  const [first] = plan.leftOut;
  throw new UsageError('No operation of the OpenAPI document can be a tool.', {
    hint: first ? `${first.operation}: ${first.reason}` : 'Check its "paths", and "include" and "exclude".',
  });
}

function describe({ method, path, summary, description, deprecated }: Operation): string {
  const paragraphs = new Set([deprecated && 'Deprecated.', summary, description].filter(Boolean));
  return describedAs([...paragraphs].join('\n'), MAX_DESCRIPTION_LENGTH).description ?? `${method} ${path}`;
}
