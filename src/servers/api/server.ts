import { setImmediate as yieldTurn } from 'node:timers/promises';
import { type Server, server, type ToolDefinition, tool } from '../../author/index.ts';
import { LOCAL_CALLER } from '../../core/calls.ts';
import { digest } from '../../core/json.ts';
import { MiB } from '../../core/limits.ts';
import { UUID } from '../../core/names.ts';
import type { Effect } from '../../core/service.ts';
import { VERSION } from '../../core/version.ts';
import { createHttpClient, isRead } from '../http/client.ts';
import { guardSecrets } from '../outside/secrets.ts';
import type { Surroundings } from '../outside/settings.ts';
import { argumentSchema } from './arguments.ts';
import { fetchDocument } from './document.ts';
import { hasOtherFiles } from './parse.ts';
import { makePlan, type Plan, type Route } from './plan.ts';
import { readReply } from './reply.ts';
import { buildRequest, fencesOf } from './request.ts';
import type { Settings } from './settings.ts';

const MAX_REPLY_BYTES = 4 * MiB;
/** A read can take a request's time, wait as long for `Retry-After`, and take it again. */
const TIMEOUTS_PER_CALL = 3;
/** Up to this size, reading a document is quicker than starting a thread. */
const SMALL_DOCUMENT_BYTES = 32_000;
const TURN_MS = 5;

export async function createApi(settings: Settings, host: Surroundings): Promise<Server> {
  const plan = await loadPlan(settings, host);
  for (const details of plan.leftOut)
    host.log.warn('An operation of the OpenAPI document is left out', details);
  const { timeout, concurrency } = settings;
  const origins = [plan.origin, ...settings.allowedHosts].map((address) => new URL(address).origin);
  const limits = { timeout, concurrency, maxBytes: MAX_REPLY_BYTES };
  const http = createHttpClient({ service: 'the service', origins, ...limits, env: host.env });
  const mask = guardSecrets(plan.secrets, host);
  const fences = fencesOf(plan);

  const toolFor = (route: Route): ToolDefinition =>
    tool({
      description: route.description,
      effect: effectOf(route.method),
      openWorld: true,
      timeout: timeout * TIMEOUTS_PER_CALL,
      input: argumentSchema(route.schema),
      async run(args, { signal, requestId, caller }) {
        const request = buildRequest(route, fences, args, requestId && keyOf(requestId, caller.id));
        return readReply(await http.send({ ...request, signal }), route.method, mask);
      },
    });

  const policy = { concurrency, maskPersonalData: true };
  const service = server({ name: 'api', version: VERSION, policy, close: http.close });
  let turnEnds = 0;
  for (const text of plan.routes.splice(0)) {
    if (performance.now() > turnEnds) turnEnds = await yieldTurn().then(() => performance.now() + TURN_MS);
    const route: Route = JSON.parse(text);
    service.add({ tools: { [route.name]: toolFor(route) } });
  }
  return service;
}

async function loadPlan(settings: Settings, host: Surroundings): Promise<Plan> {
  const source = await fetchDocument(settings, host);
  if (source.bytes.length <= SMALL_DOCUMENT_BYTES && !hasOtherFiles(source))
    return makePlan(source, settings);
  return (await import('./plan-thread.ts')).planInThread(source, settings);
}

/** The service sees all callers as one, and would answer one caller's "order-1" with its reply to another's. */
function keyOf(requestId: string, caller: string): string {
  const isUnique = UUID.test(requestId);
  return isUnique || caller === LOCAL_CALLER.id ? requestId : `${digest(caller).slice(0, 12)}-${requestId}`;
}

function effectOf(method: string): Effect {
  if (isRead(method)) return 'read';
  return method === 'DELETE' ? 'destroy' : 'write';
}
