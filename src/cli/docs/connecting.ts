import { isAbsolute, relative } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import type { EntryStatus } from '../../gateway/index.ts';
import { BUILTIN_NAMES } from '../../toolchain/builtin-names.ts';
import { projectFolderOf, readPackageJson } from '../../toolchain/config/package.ts';
import type { Plan } from '../../toolchain/plan.ts';
import { LEGACY_REVISIONS, MODERN_REVISION } from '../../wire/messages.ts';
import { readVariables } from '../pack/variables.ts';
import { text } from './markdown.ts';

const SDK_VERSION = /\d+\.\d+/.exec(manifest.dependencies['@modelcontextprotocol/client'])?.[0];

/** What a lone third-party server speaks; otherwise what mcpwright does. */
export function describeVersions({ configFiles }: Plan, [first, ...others]: EntryStatus[]): string {
  if (first?.protocol && others.length === 0 && configFiles.length === 0) {
    return `Speaks MCP ${text(first.protocol)}.`;
  }
  const revisions = [MODERN_REVISION, ...LEGACY_REVISIONS].join(', ');
  return `Speaks MCP ${revisions}. Built with mcpwright ${manifest.version} on the official TypeScript SDK ${SDK_VERSION}.`;
}

/** The `mcpServers` snippet. It is for other people's machines, so it has no path or key of this one. */
export async function snippetOf(plan: Plan, name: string): Promise<string> {
  const snippet = JSON.stringify({ mcpServers: { [name]: await entryOf(plan) } }, null, 2);
  return `\`\`\`json\n${snippet}\n\`\`\``;
}

async function entryOf({ entries, configFiles, request, found }: Plan): Promise<object> {
  const source = entries.length === 1 && configFiles.length === 0 ? entries[0]?.source : undefined;
  if (source?.kind === 'url') {
    const names = Object.keys(source.headers);
    return { url: withoutLogin(source.url), headers: placeholders(names) };
  }
  if (source?.kind === 'command')
    return { command: portable(source.command), args: source.args.map(portable) };

  let env: object | undefined;
  if (source?.kind === 'module') {
    const folder = projectFolderOf(source.file);
    env = placeholders(
      (await readVariables(folder)).filter((each) => each.isRequired).map((each) => each.name),
    );
    const { name, bin, private: isPrivate } = readPackageJson(folder);
    if (name && bin && !isPrivate) return { command: 'npx', args: ['-y', name], env };
  }
  const { targets, profile, command } = request;
  const args = [
    ...(found ? [found.file] : targets).map((target) => {
      if (BUILTIN_NAMES.includes(target)) return target;
      return /^https?:/i.test(target) ? withoutLogin(target) : placeholderPath(target);
    }),
    ...(profile === undefined ? [] : ['--profile', profile]),
    ...(entries.some(
      ({ source }) =>
        source.kind === 'builtin' && /^(workspace|git)$/.test(source.name) && !source.settings.root,
    )
      ? ['--root', '/path/to/project']
      : []),
    ...(command ? ['--', ...command.map(portable)] : []),
  ];
  return { command: 'mcpwright', args: ['serve', ...args], env };
}

function placeholders(names: string[]): object | undefined {
  return names.length > 0 ? Object.fromEntries(names.map((name) => [name, `<your ${name}>`])) : undefined;
}

function withoutLogin(address: string): string {
  return Object.assign(new URL(address), { username: '', password: '' }).href;
}

/** A host starts a server in a folder of its own choosing, so it needs whole paths. */
function portable(word: string): string {
  if (word === process.execPath) return 'node';
  return isAbsolute(word) || /^\.\.?[\\/]|^[^-].*\.([cm]?[jt]s|py|jar)$/.test(word)
    ? placeholderPath(word)
    : word;
}

function placeholderPath(path: string): string {
  const steps = relative(process.cwd(), path).split(/[\\/]/);
  const isOutside = steps[0] === '..' || steps[0]?.endsWith(':');
  return ['/path/to', ...(isOutside ? steps.slice(-1) : steps)].join('/');
}
