import type { Prompt, Resource, ResourceTemplateType, Tool } from '@modelcontextprotocol/server';
import { INTERNAL_ERROR, RequestError } from './errors.ts';
import type { Abilities, Call, Caller, Method, Params, Service } from './service.ts';

/** The person at this machine: the caller on stdio, on the command line and with the default key. */
export const LOCAL_CALLER: Caller = { id: 'local' };

export function withProfile(caller: Caller, profile: string | undefined): Caller {
  return profile === undefined ? caller : { ...caller, access: { ...caller.access, profile } };
}

export const NO_ABILITIES: Abilities = {
  form: false,
  url: false,
  model: false,
  modelTools: false,
  roots: false,
};

export type CallOptions = Partial<Omit<Call<Method>, 'method' | 'params'>>;

/** A call made from within this process. */
export function createCall<M extends Method>(
  method: M,
  params: Params<M>,
  options: CallOptions = {},
): Call<M> {
  return {
    caller: LOCAL_CALLER,
    client: { connection: 'library', can: NO_ABILITIES },
    signal: options.signal ?? new AbortController().signal,
    progress() {},
    log() {},
    answers: undefined,
    resume: undefined,
    requestId: undefined,
    state: undefined,
    onStart: undefined,
    ...options,
    method,
    params,
  };
}

export interface ListItems {
  'tools/list': Tool;
  'prompts/list': Prompt;
  'resources/list': Resource;
  'resources/templates/list': ResourceTemplateType;
}

export const LIST_FIELDS = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
} as const;

const MAX_PAGES = 1000;

/** Every page of a list. */
export async function listAll<M extends keyof ListItems>(
  service: Pick<Service, 'handle'>,
  method: M,
  options?: CallOptions,
): Promise<ListItems[M][]> {
  const pages: ListItems[M][][] = [];
  let cursor: string | undefined;
  do {
    const outcome = await service.handle<keyof ListItems>(
      createCall(method, cursor ? { cursor } : {}, options),
    );
    if (outcome.kind !== 'done' || pages.length >= MAX_PAGES) {
      throw new RequestError(`The server's ${method} does not come to an end.`, { code: INTERNAL_ERROR });
    }
    pages.push(Reflect.get(outcome.result, LIST_FIELDS[method]) as ListItems[M][]);
    cursor = outcome.result.nextCursor;
  } while (cursor);
  return pages.flat();
}
