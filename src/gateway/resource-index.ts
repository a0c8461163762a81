import { type CallOptions, createCall, listAll } from '../core/calls.ts';
import { isSpreadOver } from '../core/names.ts';
import type { Service } from '../core/service.ts';
import { decodeUriPart } from '../core/uri-template.ts';

const VARIABLE = /\{[^}]*\}/g;

/** Which URIs one server answers for. Used only for routing: nothing in it is shown to a caller. */
export class ResourceIndex {
  readonly #service: Service;
  #uris = new Set<string>();
  /** The text around the variables of each template. Any form of variable is taken for any text. */
  #templates: string[][] = [];
  #schemes = new Set<string>();
  #loading: Promise<void> | undefined;

  constructor(service: Service) {
    this.#service = service;
  }

  load(options: CallOptions): Promise<void> {
    // Shared between calls, so it does not end with the one that began it.
    const { caller, state } = options;
    this.#loading ??= this.#read({ ...(caller && { caller }), state }).catch((error: unknown) => {
      this.forget();
      throw error;
    });
    return this.#loading;
  }

  forget(): void {
    this.#loading = undefined;
  }

  /** How well the server fits a URI: 0 not at all, most if it lists it, else by its most exact template. */
  fit(uri: string): number {
    const decoded = decodeUriPart(uri);
    if (this.#uris.has(decoded)) return Number.POSITIVE_INFINITY;
    return this.#templates.reduce(
      (best, literals) =>
        isSpreadOver(literals, decoded) ? Math.max(best, literals.join('').length + 1) : best,
      0,
    );
  }

  usesSchemeOf(uri: string): boolean {
    return this.#schemes.has(schemeOf(uri));
  }

  async #read(options: CallOptions): Promise<void> {
    const templates = await listAll(this.#service, 'resources/templates/list', options);
    this.#templates = templates.map(({ uriTemplate }) => uriTemplate.split(VARIABLE).map(decodeUriPart));
    this.#schemes = new Set(templates.map(({ uriTemplate }) => schemeOf(uriTemplate)));
    const uris = await this.#listUris(options);
    this.#uris = new Set(uris.map(decodeUriPart));
    for (const uri of uris) this.#schemes.add(schemeOf(uri));
  }

  /** An authored server lists its fixed URIs first. The rest, which may be a whole disk, fit its templates. */
  async #listUris(options: CallOptions): Promise<string[]> {
    if (this.#service.info.thirdParty) {
      return (await listAll(this.#service, 'resources/list', options)).map(({ uri }) => uri);
    }
    const outcome = await this.#service.handle(createCall('resources/list', {}, options));
    return outcome.kind === 'done' ? outcome.result.resources.map(({ uri }) => uri) : [];
  }
}

/** A URI that a template could give. */
export function sampleOf(template: string): string {
  return template.replace(VARIABLE, (variable) => (/^\{[?&#]/.test(variable) ? '' : '_'));
}

function schemeOf(uri: string): string {
  return uri.slice(0, uri.indexOf(':') + 1).toLowerCase();
}
