import { type Server, server, type ToolDefinition, tool } from '../../author/index.ts';
import { LOCAL_CALLER } from '../../core/calls.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { digest } from '../../core/json.ts';
import { MiB } from '../../core/limits.ts';
import type { Effect } from '../../core/service.ts';
import { VERSION } from '../../core/version.ts';
import { createHttpClient, type HttpClient, isRead } from '../http/client.ts';
import { guardSecrets } from '../outside/secrets.ts';
import type { Surroundings } from '../outside/settings.ts';
import { argumentSchema } from './arguments.ts';
import { type Credentials, createCredentials } from './credentials.ts';
import { loadDocument } from './document.ts';
import { inputsOf } from './inputs.ts';
import { locateService } from './location.ts';
import { follow, type OpenApiDocument } from './openapi.ts';
import { listOperations, type Operation, selectOperations } from './operations.ts';
import { readReply } from './reply.ts';
import { buildRequest, type Route } from './request.ts';
import { rivalOf } from './routes.ts';
import { describedAs } from './schemas.ts';
import type { Settings } from './settings.ts';

const MAX_REPLY_BYTES = 4 * MiB;
const MAX_DESCRIPTION_LENGTH = 1000;
/** A read can take a request's time, wait as long for `Retry-After`, and take it again. */
const TIMEOUTS_PER_CALL = 3;

interface Line {
  http: HttpClient;
  timeout: number;
  mask(text: string): string;
}

export async function createApi(settings: Settings, host: Surroundings): Promise<Server> {
  const document = await loadDocument(settings, host);
  const operations = listOperations(document);
  const { base, baseFor } = locateService(operations, settings);
  const credentials = createCredentials(document, settings);
  const { timeout, concurrency } = settings;
  const origins = [base, ...settings.allowedHosts].map((address) => new URL(address).origin);
  const limits = { timeout, concurrency, maxBytes: MAX_REPLY_BYTES };
  const http = createHttpClient({ service: 'the service', origins, ...limits, env: host.env });
  const line = { http, timeout, mask: guardSecrets(credentials.secrets, host) };

  const tools = selectOperations(operations, settings).flatMap((operation) => {
    try {
      const route = routeOf(operation, operations, document, baseFor(operation), credentials);
      return [[operation.name, toolFor(operation, route, line)] as const];
    } catch (error) {
      host.log.warn('An operation of the OpenAPI document is left out', {
        operation: `${operation.method} ${operation.path}`,
        reason: messageOf(error),
      });
      return [];
    }
  });
  if (tools.length === 0) {
    throw new UsageError('No operation of the OpenAPI document can be a tool.', {
      hint: 'Check its "paths", and "include" and "exclude".',
    });
  }

  return server({
    name: 'api',
    version: VERSION,
    policy: { concurrency, maskPersonalData: true },
    tools: Object.fromEntries(tools),
    close: http.close,
  });
}

function routeOf(
  operation: Operation,
  all: Operation[],
  document: OpenApiDocument,
  base: URL,
  { isFixed, fixedFor }: Credentials,
): Route {
  const { method, path, parameters = [], security } = operation;
  return {
    ...inputsOf(operation, document, isFixed),
    method,
    base,
    path,
    fixed: fixedFor(security),
    isReservedKey: (name) => name === '_method' || isFixed('query', name) || isFixed('cookie', name),
    rivalAt: (filled) => rivalOf(operation, all, filled),
    needsKey: parameters
      .map((parameter) => follow(parameter, document))
      .some(({ name, required }) => required && /^idempotency-key$/i.test(name)),
  };
}

function toolFor(operation: Operation, route: Route, { http, timeout, mask }: Line): ToolDefinition {
  const { summary, description, deprecated } = operation;
  const { method, path } = route;
  const paragraphs = new Set([deprecated && 'Deprecated.', summary, description].filter(Boolean));
  return tool({
    description: `${method} ${path}`,
    ...describedAs([...paragraphs].join('\n'), MAX_DESCRIPTION_LENGTH),
    effect: effectOf(method),
    openWorld: true,
    timeout: timeout * TIMEOUTS_PER_CALL,
    input: argumentSchema(route.schema),
    async run(args, { signal, requestId, caller }) {
      const request = await buildRequest(route, args, requestId && keyOf(requestId, caller.id));
      return readReply(await http.send({ ...request, signal }), method, mask);
    },
  });
}

/** The service sees all callers as one, and would answer one caller's "order-1" with its reply to another's. */
function keyOf(requestId: string, caller: string): string {
  const isUnique = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i.test(requestId);
  return isUnique || caller === LOCAL_CALLER.id ? requestId : `${digest(caller).slice(0, 12)}-${requestId}`;
}

function effectOf(method: string): Effect {
  if (isRead(method)) return 'read';
  return method === 'DELETE' ? 'destroy' : 'write';
}
