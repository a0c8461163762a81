import type { Icon, ReadResourceResult, Resource } from '@modelcontextprotocol/server';
import { UsageError } from '../core/errors.ts';
import { toJson } from '../core/json.ts';
import type { Page } from '../core/paging.ts';
import type { Caller } from '../core/service.ts';
import { parseUriTemplate, type UriTemplate } from '../core/uri-template.ts';
import type { Completer } from './completion.ts';
import type { Context } from './context.ts';

type Split<Names> = Names extends `${infer First},${infer Rest}` ? First | Split<Rest> : Names & string;

/** The variables of a URI template, read from its text. */
type Variables<Uri extends string> = string extends Uri
  ? Record<string, string>
  : Uri extends `${string}{${infer Name}}${infer Rest}`
    ? (Name extends `?${infer Query}`
        ? { [Key in Split<Query>]?: string }
        : { [Key in Name extends `+${infer Path}` ? Path : Name]: string }) &
        Variables<Rest>
    : Record<never, string>;

export interface Watch {
  /** Aborts when the subscription ends. */
  signal: AbortSignal;
  caller: Caller;
  changed(): void;
}

export interface ResourceOptions<Uri extends string> {
  /** A fixed URI, or a template with `{name}`, `{+path}` or `{?a,b}`. */
  uri: Uri;
  description: string;
  mimeType?: string;
  title?: string;
  icons?: Icon[];
  /** Returns text, bytes, a JSON value or `body(…)`; `undefined` when there is no such resource. */
  read(variables: Variables<Uri>, context: Context): unknown;
  /** The resources that a template stands for: all of them, or a page. */
  list?(
    context: Context,
    cursor: string | undefined,
  ): Resource[] | Page<Resource> | Promise<Resource[] | Page<Resource>>;
  complete?: { [Name in keyof Variables<Uri>]?: Completer };
  /** Runs when a client subscribes, for changes that happen outside this server. */
  watch?(variables: Variables<Uri>, watch: Watch): void | Promise<void>;
}

/** A resource whose types have been checked, ready for `server({ resources })`. */
export interface ResourceDefinition {
  readonly kind: 'resource';
  prepare(name: string): PreparedResource;
}

export interface PreparedResource {
  options: ResourceOptions<string>;
  template: UriTemplate;
  listing: Omit<Resource, 'uri'>;
}

export function resource<const Uri extends string>(options: ResourceOptions<Uri>): ResourceDefinition {
  const { uri, description, mimeType, title, icons } = options;
  return {
    kind: 'resource',
    prepare(name) {
      if (!/^[a-z][a-z\d+.-]*:/i.test(uri)) {
        throw new UsageError(`The resource "${name}" needs a uri with a scheme.`, {
          hint: 'For example notes://{id}.',
        });
      }
      if (typeof options.read !== 'function')
        throw new UsageError(`The resource "${name}" needs a read function.`);
      return {
        options: options as unknown as ResourceOptions<string>,
        template: parseUriTemplate(uri),
        listing: {
          name,
          ...(title && { title }),
          description,
          ...(mimeType && { mimeType }),
          ...(icons && { icons }),
        },
      };
    },
  };
}

class Body {
  readonly data: unknown;
  readonly mimeType: string;

  constructor(data: unknown, mimeType: string) {
    this.data = data;
    this.mimeType = mimeType;
  }
}

/** What `read` returns when the MIME type differs from one URI of a template to the next. */
export function body(data: string | Uint8Array, mimeType: string): object {
  return new Body(data, mimeType);
}

export function toContents(
  returned: unknown,
  uri: string,
  declaredType: string | undefined,
): ReadResourceResult {
  const { data, mimeType } = returned instanceof Body ? returned : { data: returned, mimeType: declaredType };
  if (typeof data === 'string')
    return { contents: [{ uri, mimeType: mimeType ?? 'text/plain', text: data }] };
  if (data instanceof Uint8Array) {
    const blob = Buffer.from(data).toString('base64');
    return { contents: [{ uri, mimeType: mimeType ?? 'application/octet-stream', blob }] };
  }
  return {
    contents: [{ uri, mimeType: mimeType ?? 'application/json', text: JSON.stringify(toJson(data)) }],
  };
}
