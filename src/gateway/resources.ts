import type { CallToolResult, Resource, ResourceTemplateType } from '@modelcontextprotocol/server';
import { type CallOptions, createCall, listAll } from '../core/calls.ts';
import { chainPages, type Page } from '../core/paging.ts';
import { decodeUriPart } from '../core/uri-template.ts';
import type { Gather } from './gather.ts';
import type { Member } from './member.ts';
import { sampleOf } from './resource-index.ts';
import { STATUS_RESOURCE } from './status.ts';

const QUALIFIED = /^mcpwright:\/\/from\/([^/]+)\/(.+)$/s;
const MAX_CLAIMS = 10_000;

interface Place {
  member: Member;
  /** The URI inside the member's server. */
  uri: string;
}

/** An address that reaches one server's resource whoever else has the same URI. */
export function qualify({ key }: Member, uri: string): string {
  return `mcpwright://from/${encodeURIComponent(key)}/${uri}`;
}

/**
 * The resources of several servers. A URI belongs to an own server before a third-party one, then to the
 * server that fits it best, then to the first. Any other server's resource is shown qualified.
 */
export class Resources {
  readonly #members: readonly Member[];
  readonly #groups: Member[][];
  readonly #gather: Gather;
  /** URIs that a server handed out without having them in its index. */
  readonly #claims = new Map<string, Member>();

  constructor(members: readonly Member[], gather: Gather) {
    this.#members = members;
    this.#groups = [false, true].map((third) => members.filter((member) => member.isThirdParty === third));
    this.#gather = gather;
  }

  async find(uri: string, options: CallOptions): Promise<Place | undefined> {
    const qualified = this.#unqualify(uri);
    if (qualified) return qualified;
    for (const group of this.#groups) {
      await this.#load(group, options);
      const member = bestFit(group, uri);
      if (member) return { member, uri };
    }
    const member =
      this.#claims.get(uri) ??
      this.#members.find(({ resources }) => resources.usesSchemeOf(uri)) ??
      (this.#members.length === 1 ? this.#members[0] : undefined);
    return member && { member, uri };
  }

  async findTemplate(template: string, options: CallOptions): Promise<Place | undefined> {
    const qualified = this.#unqualify(template);
    const member = qualified ? undefined : (await this.find(sampleOf(template), options))?.member;
    return qualified ?? (member && { member, uri: template });
  }

  async list(cursor: string | undefined, options: CallOptions): Promise<Page<Resource>> {
    const pageFrom = async (member: Member, from?: string): Promise<Page<Resource>> => {
      const outcome = await member.service.handle(
        createCall('resources/list', from ? { cursor: from } : {}, options),
      );
      if (outcome.kind !== 'done') return { items: [] };
      return { items: outcome.result.resources, nextCursor: outcome.result.nextCursor };
    };
    const firstPagesFrom = (index: number) =>
      this.#gather(this.#members.slice(index), async (member) => {
        await member.resources.load(options);
        return pageFrom(member);
      });
    // Asked for side by side, but only once a page gets past the member that the cursor is in.
    let firstPages: ReturnType<typeof firstPagesFrom> | undefined;
    const sources = this.#members.map((member, index) => async (from: string | undefined) => {
      if (!from) firstPages ??= firstPagesFrom(index);
      const page = from ? await pageFrom(member, from) : ((await firstPages)?.get(member) ?? { items: [] });
      return {
        ...page,
        items: page.items.map((each) => ({ ...each, uri: this.#address(member, each.uri) })),
      };
    });
    // An address depends on every member's index, which another replica may have loaded for the first page.
    if (cursor) await this.#load(this.#members, options);
    return chainPages(sources, cursor);
  }

  async listTemplates(options: CallOptions): Promise<ResourceTemplateType[]> {
    const lists = await this.#gather(this.#members, async (member) => {
      await member.resources.load(options);
      return listAll(member.service, 'resources/templates/list', options);
    });
    return [...lists].flatMap(([member, templates]) =>
      templates.map((template) =>
        this.#owner(sampleOf(template.uriTemplate)) === member
          ? template
          : { ...template, uriTemplate: qualify(member, template.uriTemplate) },
      ),
    );
  }

  /** Makes the links in a tool's result lead back to the server that gave them. */
  async relink(member: Member, result: CallToolResult, options: CallOptions): Promise<CallToolResult> {
    await this.#load(member.isThirdParty ? this.#members : (this.#groups[0] ?? []), options);
    const content = result.content.map((block) =>
      block.type === 'resource_link' ? { ...block, uri: this.#address(member, block.uri) } : block,
    );
    return { ...result, content };
  }

  #address(member: Member, uri: string): string {
    if (uri === STATUS_RESOURCE.uri || this.#unqualify(uri)) return qualify(member, uri);
    const owner = this.#owner(uri) ?? this.#claims.get(uri);
    if (owner) return owner === member ? uri : qualify(member, uri);
    if (this.#claims.size >= MAX_CLAIMS) return qualify(member, uri);
    this.#claims.set(uri, member);
    return uri;
  }

  #owner(uri: string): Member | undefined {
    const [own = [], thirdParty = []] = this.#groups;
    return bestFit(own, uri) ?? bestFit(thirdParty, uri);
  }

  #unqualify(address: string): Place | undefined {
    const [, key, uri] = QUALIFIED.exec(address) ?? [];
    const member = key ? this.#members.find((each) => each.key === decodeUriPart(key)) : undefined;
    return member && uri ? { member, uri } : undefined;
  }

  #load(members: readonly Member[], options: CallOptions): Promise<unknown> {
    return this.#gather(members, (member) => member.resources.load(options));
  }
}

function bestFit(members: readonly Member[], uri: string): Member | undefined {
  let best: Member | undefined;
  let bestScore = 0;
  for (const member of members) {
    const score = member.resources.fit(uri);
    if (score > bestScore) [best, bestScore] = [member, score];
  }
  return best;
}
