import type { Resource } from '@modelcontextprotocol/server';
import { RequestError } from '../core/errors.ts';
import { MAX_URI_LENGTH } from '../core/limits.ts';
import { done, notFound } from '../core/outcomes.ts';
import { chainPages, type Page, type PageSource, pageOf } from '../core/paging.ts';
import type { Call, Method, Outcome, Params } from '../core/service.ts';
import type { Catalog } from './catalog.ts';
import { type Completer, complete } from './completion.ts';
import { type Context, runHandler } from './context.ts';
import { type PreparedResource, toContents } from './resource.ts';

type Handlers = { [M in Method]: (call: Call<M>) => Promise<Outcome<M>> };

/** Answers each method from a catalog. */
export function createHandlers(catalog: Catalog, server: string, pageSize: number | undefined): Handlers {
  const resources = (): PreparedResource[] => [...catalog.resources.values()];
  const isTemplate = ({ template }: PreparedResource): boolean => template.variables.length > 0;
  const more = ({ nextCursor }: Page<unknown>) => (nextCursor ? { nextCursor } : {});

  function resourceSources(context: Context): PageSource<Resource>[] {
    const fixed = resources()
      .filter((resource) => !isTemplate(resource))
      .map(({ options, listing }) => ({ uri: options.uri, ...listing }) as Resource);
    const listed = resources().map(({ options }): PageSource<Resource> => {
      return async (cursor) => {
        const found = (await options.list?.(context, cursor)) ?? [];
        return Array.isArray(found) ? pageOf(found, cursor, pageSize) : found;
      };
    });
    return [(cursor) => pageOf(fixed, cursor, pageSize), ...listed];
  }

  function findCompleter({ ref, argument }: Params<'completion/complete'>): Completer | undefined {
    if (ref.type === 'ref/prompt') {
      const prompt = catalog.prompts.get(ref.name);
      if (!prompt) throw notFound('prompt', ref.name, catalog.prompts.keys());
      return prompt.completers.get(argument.name);
    }
    const resource = resources().find(({ options }) => options.uri === ref.uri);
    if (!resource) throw unknownResource(ref.uri);
    return resource.template.variables.includes(argument.name)
      ? resource.options.complete?.[argument.name]
      : undefined;
  }

  function unknownResource(uri: string): RequestError {
    return notFound(
      'resource',
      uri,
      resources().map(({ options }) => options.uri),
    );
  }

  return {
    async 'tools/list'({ params }) {
      const page = pageOf([...catalog.tools.values()], params.cursor, pageSize);
      return done<'tools/list'>({ tools: page.items.map(({ info }) => info.definition), ...more(page) });
    },

    'tools/call': (call) =>
      catalog.tools.get(call.params.name)?.call(call) ??
      Promise.reject(notFound('tool', call.params.name, catalog.tools.keys())),

    async 'prompts/list'({ params }) {
      const page = pageOf([...catalog.prompts.values()], params.cursor, pageSize);
      return done<'prompts/list'>({ prompts: page.items.map(({ definition }) => definition), ...more(page) });
    },

    'prompts/get': (call) =>
      runHandler(call, server, (context) => {
        const prompt = catalog.prompts.get(call.params.name);
        if (!prompt) throw notFound('prompt', call.params.name, catalog.prompts.keys());
        return prompt.get(call.params.arguments, context);
      }),

    'resources/list': (call) =>
      runHandler(call, server, async (context) => {
        const page = await chainPages(resourceSources(context), call.params.cursor);
        return { resources: page.items, ...more(page) };
      }),

    async 'resources/templates/list'({ params }) {
      const page = pageOf(resources().filter(isTemplate), params.cursor, pageSize);
      const resourceTemplates = page.items.map(({ options, listing }) => ({
        uriTemplate: options.uri,
        ...listing,
      }));
      return done<'resources/templates/list'>({ resourceTemplates, ...more(page) });
    },

    'resources/read': (call) =>
      runHandler(call, server, async (context) => {
        const { uri } = call.params;
        if (uri.length > MAX_URI_LENGTH)
          throw new RequestError(`A URI can have at most ${MAX_URI_LENGTH} characters.`);
        const found = catalog.findResource(uri);
        const returned = await found?.resource.options.read(found.variables, context);
        if (!found || returned === undefined) throw unknownResource(uri);
        return toContents(returned, uri, found.resource.options.mimeType);
      }),

    'completion/complete': (call) =>
      runHandler(call, server, (context) => {
        const { argument, context: given } = call.params;
        return complete(findCompleter(call.params), argument.value, context, given?.arguments ?? {});
      }),
  };
}
