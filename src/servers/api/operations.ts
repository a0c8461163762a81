import { UsageError } from '../../core/errors.ts';
import { digest, isObject } from '../../core/json.ts';
import { MAX_NAME_LENGTH, nameMatcher } from '../../core/names.ts';
import { didYouMean } from '../../core/suggest.ts';
import { entriesOf, follow, type Level, levelSchema, type OpenApiDocument, part } from './openapi.ts';
import type { Endpoint } from './routes.ts';
import type { Settings } from './settings.ts';

const METHODS = ['get', 'post', 'put', 'patch', 'delete', 'head', 'options'];

export interface Operation extends Level, Endpoint {
  /** Of its tool. */
  name: string;
  /** Those of its path, and then its own. */
  parameters: unknown[];
}

/** Names are given before any operation is left out, so that the lists do not change them. */
export function listOperations(document: OpenApiDocument): Operation[] {
  const top = part('The document', levelSchema, document, document);
  const found = entriesOf(follow(document.paths, document))
    .filter(([path, item]) => !path.startsWith('x-') && isObject(item))
    .flatMap(([path, item]) => {
      const shared = part(path, levelSchema, item, document);
      const nodes = entriesOf(follow(item, document)).filter(([, node]) => isObject(node));
      const byMethod = new Map(nodes.map(([key, node]) => [key.toLowerCase(), node]));
      return METHODS.filter((method) => byMethod.has(method)).map((method): Operation => {
        const operation = part(`${method} ${path}`, levelSchema, byMethod.get(method), document);
        return {
          ...operation,
          name: nameOf((operation.operationId ?? '').normalize('NFKC'), method, path),
          method: method.toUpperCase(),
          path,
          servers: [operation, shared, top].find(({ servers }) => servers?.length)?.servers,
          parameters: [shared.parameters ?? [], operation.parameters ?? []].flat(),
          security: operation.security ?? top.security,
        };
      });
    });
  const uses = new Map<string, number>();
  for (const { name } of found) uses.set(name, (uses.get(name) ?? 0) + 1);
  return found.map((operation) => {
    const { name, method, path } = operation;
    if (uses.get(name) === 1 && name.length <= MAX_NAME_LENGTH) return operation;
    const mark = `_${digest([method, path]).slice(0, 6)}`;
    return { ...operation, name: name.slice(0, MAX_NAME_LENGTH - mark.length) + mark };
  });
}

/** A pattern that matches nothing is an error: a typo in `exclude` would leave an operation open. */
export function selectOperations(all: Operation[], { include, exclude }: Settings): Operation[] {
  function matching(list: string, patterns: string[]): Set<Operation> {
    const matched = patterns.flatMap((pattern) => {
      const matches = nameMatcher([pattern.toLowerCase()]);
      const operations = all.filter((operation) =>
        labelsOf(operation).some((label) => matches(label.toLowerCase())),
      );
      if (operations.length > 0) return operations;
      throw new UsageError(`"${pattern}" in "${list}" matches no operation.`, {
        hint:
          didYouMean(pattern, new Set(all.flatMap(labelsOf))) ??
          'Give a tool name, "tag:NAME" or "GET /path".',
      });
    });
    return new Set(matched);
  }
  const included = include && matching('include', include);
  const excluded = matching('exclude', exclude);
  return all.filter((operation) => (included?.has(operation) ?? true) && !excluded.has(operation));
}

function labelsOf({ name, operationId = name, method, path, tags }: Operation): string[] {
  return [name, operationId, `${method} ${path}`, ...tags.map((tag) => `tag:${tag}`)];
}

/** An id in another script, such as 创建工单, leaves too little to be a name. */
function nameOf(operationId: string, method: string, path: string): string {
  const name = /\P{ASCII}/u.test(operationId) ? '' : snakeCase(operationId);
  if (name === '') return snakeCase(`${method} ${path.replaceAll('{', ' by ')}`);
  return /^[a-z]/.test(name) ? name : `${method}_${name}`;
}

function snakeCase(text: string): string {
  return text
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, '$1$3_$2$4')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/^_|_$/g, '');
}
