import { LIST_FIELDS, type ListItems } from '../core/calls.ts';
import type { AnyCall, Call, Destination, Method, Outcome, Service } from '../core/service.ts';

type ListMethod = keyof ListItems;

/** For each kind of item, a call that would use it. */
const USES: { [M in ListMethod]: (item: ListItems[M]) => Pick<AnyCall, 'method' | 'params'> } = {
  'tools/list': ({ name }) => ({ method: 'tools/call', params: { name } }),
  'prompts/list': ({ name }) => ({ method: 'prompts/get', params: { name } }),
  'resources/list': ({ uri }) => ({ method: 'resources/read', params: { uri } }),
  'resources/templates/list': ({ uriTemplate }) => ({
    method: 'completion/complete',
    params: { ref: { type: 'ref/resource', uri: uriTemplate }, argument: { name: '', value: '' } },
  }),
};

export function isList(call: Call<Method>): call is Call<ListMethod> {
  return call.method in LIST_FIELDS;
}

/** Where a listed item comes from. One whose server has just failed must not spoil the list. */
export async function locateItem<M extends ListMethod>(
  service: Service,
  call: Call<M>,
  item: ListItems[M],
): Promise<Destination> {
  try {
    return await service.locate({ ...call, ...USES[call.method](item) } as AnyCall);
  } catch {
    return { server: service.info };
  }
}

/** Answers a list with each item as `revise` gives it, and without those for which it gives nothing. */
export async function reviseList<M extends ListMethod>(
  service: Service,
  call: Call<M>,
  revise: (
    item: ListItems[M],
    destination: Destination,
  ) => ListItems[M] | undefined | Promise<ListItems[M] | undefined>,
): Promise<Outcome<M>> {
  const outcome = await service.handle(call);
  if (outcome.kind !== 'done') return outcome;
  const field = LIST_FIELDS[call.method];
  const items: ListItems[M][] = [];
  for (const item of Reflect.get(outcome.result, field) as ListItems[M][]) {
    const revised = await revise(item, await locateItem(service, call, item));
    if (revised) items.push(revised);
  }
  return { kind: 'done', result: { ...outcome.result, [field]: items } };
}
