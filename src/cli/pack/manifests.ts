import { UsageError } from '../../core/errors.ts';
import type { ServerInfo } from '../../core/service.ts';
import type { PackageJson } from '../../toolchain/config/package.ts';
import { packageNameFrom, problemWithName } from '../new/names.ts';
import { noteWarning, oneLine } from '../output.ts';
import { ENTRY_FILE } from './bundle.ts';
import type { Offer } from './trial.ts';
import type { Variable } from './variables.ts';

export const SERVER_FOLDER = 'server';
const ENTRY = `${SERVER_FOLDER}/${ENTRY_FILE}`;
const NODE = '>=20.19.0';
const REGISTRY_SCHEMA = 'https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json';
const REGISTRY_NAME = /^(?=.{3,200}$)[a-zA-Z0-9.-]+\/[a-zA-Z0-9._-]+$/;
const MAX_REGISTRY_TEXT = 100;
const VERSION = /^\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?$/;

/** What a release says about itself. */
interface Identity {
  name: string;
  /** Without a scope. */
  shortName: string;
  version: string;
  description: string;
  author: string | undefined;
  github: string | undefined;
  mcpName: string;
  project: PackageJson;
}

/** From package.json, and from the server itself where that is silent. */
export function identityOf(project: PackageJson, info: ServerInfo): Identity {
  const { name = packageNameFrom(info.name), version = info.version, author, repository } = project;
  const problem =
    problemWithName(name) ??
    (VERSION.test(version) ? undefined : `"${version}" is not a version such as 1.0.0.`);
  if (problem) throw new UsageError(problem, { hint: 'Set "name" and "version" in package.json.' });
  const shortName = name.replace(/^@.*\//, '');
  const address = typeof repository === 'string' ? repository : repository?.url;
  const [, owner, repo] =
    /^(?:github:|.*\bgithub\.com[:/])?([\w-]+)\/([\w.-]+?)(?:\.git)?\/?(?:#.*)?$/.exec(address ?? '') ?? [];
  const mcpName = project.mcpName ?? `${owner ? `io.github.${owner}` : 'com.example'}/${shortName}`;
  if (!REGISTRY_NAME.test(mcpName)) {
    throw new UsageError(`"mcpName" is "${mcpName}", which the MCP registry does not take.`, {
      hint: `Write it as io.github.YOU/${shortName}.`,
    });
  }
  if (!owner && !project.mcpName) {
    noteWarning(
      `server.json has the stand-in name ${mcpName}. For the MCP registry, set "repository" or "mcpName" in package.json.`,
    );
  }
  return {
    name,
    shortName,
    version,
    description: project.description || info.title || `The ${info.name} MCP server`,
    author: (typeof author === 'string' ? author.replace(/\s*[<(].*/, '') : author?.name) || owner,
    github: owner && `https://github.com/${owner}/${repo}`,
    mcpName,
    project,
  };
}

/** With no dependencies and no scripts, since all is in the bundle. */
export function npmManifest(identity: Identity, isForThisPlatform: boolean): object {
  const { name, shortName, version, description, mcpName, github, project } = identity;
  const { keywords, license, author, homepage } = project;
  return {
    ...{ name, version, description, mcpName, keywords, license, author, homepage },
    repository: github && { type: 'git', url: `git+${github}.git` },
    private: project.private,
    bin: { [shortName]: ENTRY },
    engines: { node: NODE },
    ...(isForThisPlatform && { os: [process.platform], cpu: [process.arch] }),
  };
}

/** server.json, for the MCP registry. */
export function registryManifest(identity: Identity, variables: Variable[]): object {
  const { name, version, description, mcpName, github, project } = identity;
  return {
    $schema: REGISTRY_SCHEMA,
    name: mcpName,
    description: oneLine(description, MAX_REGISTRY_TEXT),
    version,
    websiteUrl: webAddress(project.homepage),
    repository: github && { url: github, source: 'github' },
    packages: [
      {
        registryType: 'npm',
        identifier: name,
        version,
        transport: { type: 'stdio' },
        environmentVariables: variables,
      },
    ],
  };
}

/** manifest.json, for an MCP Bundle. Claude Desktop asks the user for each setting. */
export function mcpbManifest(
  identity: Identity,
  { info, tools, prompts }: Offer,
  variables: Variable[],
  isForThisPlatform: boolean,
): object {
  const { shortName, version, description, author = shortName, github, project } = identity;
  const settings = variables.map(({ name, description, isRequired, isSecret, default: fallback = '' }) => [
    name,
    // Without a default, a setting that is left blank would arrive as "${user_config.NAME}".
    {
      type: 'string',
      title: name,
      description,
      required: isRequired,
      sensitive: isSecret,
      default: isRequired ? undefined : fallback,
    },
  ]);
  const env = Object.fromEntries(variables.map(({ name }) => [name, `\${user_config.${name}}`]));
  return {
    manifest_version: '0.3',
    name: shortName,
    display_name: info.title,
    version,
    description,
    author: { name: author },
    homepage: webAddress(project.homepage),
    repository: github && { type: 'git', url: github },
    license: project.license,
    keywords: project.keywords,
    server: {
      type: 'node',
      entry_point: ENTRY,
      mcp_config: { command: 'node', args: [`\${__dirname}/${ENTRY}`], env },
    },
    tools: tools.map(({ name, description }) => ({ name, description })),
    // A manifest's prompts are fixed texts, and ours come from the server.
    prompts_generated: prompts.length > 0,
    compatibility: {
      platforms: isForThisPlatform ? [process.platform] : ['darwin', 'win32', 'linux'],
      runtimes: { node: NODE },
    },
    user_config: Object.fromEntries(settings),
  };
}

function webAddress(text = ''): string | undefined {
  return URL.parse(text)?.href;
}
