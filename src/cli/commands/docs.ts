import { existsSync, readdirSync } from 'node:fs';
import type { Tool } from '@modelcontextprotocol/server';
import type { Command } from 'commander';
import { createCall } from '../../core/calls.ts';
import { ToolError, UsageError } from '../../core/errors.ts';
import { parseUriTemplate } from '../../core/uri-template.ts';
import { writeThroughLinks } from '../../hosts/config-file.ts';
import { readText } from '../../toolchain/config/text.ts';
import { isDefaultToolchain } from '../../toolchain/targets.ts';
import { type Catalog, readCatalog } from '../catalog.ts';
import { describeVersions, snippetOf } from '../docs/connecting.ts';
import { withMarkedPart } from '../docs/marked-part.ts';
import { referenceOf } from '../docs/reference.ts';
import { harmless, note, print } from '../output.ts';
import { type Session, withSession } from '../session.ts';
import { takeTargets } from '../targets.ts';

interface Options {
  file?: string;
  check?: boolean;
  print?: boolean;
  snippet: boolean;
}

const EXAMPLES = `
It writes between the lines <!-- mcpwright:start --> and <!-- mcpwright:end -->, and adds them if need be.

Examples:
  mcpwright docs src/server.ts
  mcpwright docs src/server.ts --check      In CI
  mcpwright docs mcp.json --file docs/tools.md`;

export function define(command: Command): void {
  takeTargets(command)
    .option('--file <page>', 'The Markdown file to write into (default: README.md)')
    .option('--check', 'Write nothing, and fail if the file is out of date')
    .option('--print', 'Print the reference in place of writing it')
    .option('--no-snippet', 'Leave out the mcpServers snippet')
    .addHelpText('after', EXAMPLES)
    .action((_targets: string[], options: Options) =>
      // A reference without a slow server would be wrong, so each gets all of its time to start.
      withSession(command, { listWait: '2m' }, async (session) => {
        // A forgotten target must not put the built-ins in place of the author's own reference.
        if (isDefaultToolchain(session.plan) && !options.print) {
          throw new UsageError('No server is named.', { hint: 'For example: mcpwright docs src/server.ts' });
        }
        const part = await generate(session, options.snippet);
        if (options.print && !options.check) print(part);
        else update(options.file ?? findReadme(), part, options.check === true);
      }),
    );
}

async function generate(
  { toolchain, callOptions, plan, runtime }: Session,
  withSnippet: boolean,
): Promise<string> {
  const { service } = toolchain;
  const listed = await readCatalog(service, callOptions);
  const servers = toolchain.status();
  const absent = servers.find(({ state, error }) => error || state === 'failed' || state === 'starting');
  if (absent) {
    const message = `The reference would lack "${absent.name}", so nothing was written. ${absent.error ?? ''}`;
    throw new ToolError(runtime.redactor.text(message.trim()), { code: 'unreachable' });
  }

  const catalog = runtime.redactor.json(withoutInstances(listed));
  const serverOf = new Map<Tool, string>();
  for (const tool of servers.length > 1 ? catalog.tools : []) {
    const { server } = await service.locate(createCall('tools/call', { name: tool.name }, callOptions));
    serverOf.set(tool, server.name);
  }
  const name =
    servers.length === 1 && plan.entries[0]?.source.kind !== 'module' ? servers[0]?.name : undefined;
  const snippet = withSnippet && runtime.redactor.text(await snippetOf(plan, name ?? service.info.name));
  return [
    '<!-- Made by "mcpwright docs". Changes between the markers are overwritten. -->',
    ...(snippet ? ['## Connecting', "Add this to your host's MCP config:", snippet] : []),
    describeVersions(plan, servers),
    ...referenceOf(catalog, serverOf),
  ].join('\n\n');
}

/** What a template lists is somebody's data of the moment, such as their files or notes. */
function withoutInstances(catalog: Catalog): Catalog {
  const matchers = catalog.resourceTemplates.map(({ uriTemplate }): ((uri: string) => unknown) => {
    try {
      const template = parseUriTemplate(uriTemplate);
      return (uri) => template.match(uri, true);
    } catch {
      // A third party may use forms that we do not read.
      return (uri) => uri.startsWith(uriTemplate.slice(0, uriTemplate.indexOf('{')));
    }
  });
  return {
    ...catalog,
    resources: catalog.resources.filter(({ uri }) => !matchers.some((fits) => fits(uri))),
  };
}

function findReadme(): string {
  return readdirSync('.').find((name) => name.toLowerCase() === 'readme.md') ?? 'README.md';
}

function update(file: string, part: string, onlyCheck: boolean): void {
  const page = existsSync(file) ? readText(file, { keepBom: true }) : '';
  const updated = withMarkedPart(page, part, file);
  if (updated === page) {
    note(harmless(`${file} is up to date.`));
  } else if (onlyCheck) {
    const before = page.split('\n');
    const line = updated.split('\n').findIndex((each, index) => each !== before[index]) + 1;
    throw new ToolError(`${file} is out of date, from line ${line}.`, {
      hint: 'Run this again without --check.',
    });
  } else {
    writeThroughLinks(file, updated);
    note(harmless(`Wrote the reference into ${file}.`));
  }
}
