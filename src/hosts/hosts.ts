import { UsageError } from '../core/errors.ts';
import { didYouMean } from '../core/suggest.ts';

/** Where a host's files are. A path starts with `~`, `{app}`, `{config}`, `{local}` or `{own}`: see `locations.ts`. */
interface Files {
  /** The first that exists is used, or else the last. */
  user: string[];
  project?: string;
  /** The user's file also holds servers for single projects, by their folder. */
  hasLocalScope?: true;
  /** The variable that moves `{own}`, and its default. */
  own?: [variable: string, folder: string];
  /** A folder on macOS, and elsewhere, where the same choice is made. */
  logs?: [mac: string, ...others: string[]];
}

export interface Host {
  name: string;
  title: string;
  files: Files;
  /** The top-level key that holds the servers. */
  key: string;
  refuses?: ('comment' | 'trailing comma' | 'byte order mark')[];
  /** Entries have a `type`. */
  isTyped?: true;
  /** What a `url` entry needs: a `type`, or to be somewhere other than in this file. */
  urls?: 'need a type' | 'not in the file' | 'no SSE';
  /** `${NAME}`; `${env:NAME}`; `$NAME` too; or only a list of names in `env_vars`. */
  variables?: 'braces' | 'env' | 'shell' | 'listed';
  /** An `app` never sees the PATH of the user's shell, and an `editor` tries to. */
  kind: 'app' | 'editor' | 'terminal';
  /** What a server gets of the host's own environment. */
  passes: 'the basics' | 'all' | 'all but secrets';
  /** The working folder of a server from the user's file. An `app` also ignores `cwd`. */
  startsIn: 'root' | 'home' | 'project';
  speaks2026?: true;
  maxTools?: number;
  /** How it names a tool for the model, where it adds the server's name, and how long that may be. */
  toolNames?: { form: string; max: number };
  avoidsUnderscores?: true;
  restart: string;
  /** Where to look when its log is not a file that we can find. */
  logHint?: string;
}

/** Windows gives a packaged app its own copy of %APPDATA%. A file that is there hides the usual one. */
const CLAUDE_MSIX = '{local}/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude';

export const HOSTS: Host[] = [
  {
    name: 'claude-desktop',
    title: 'Claude Desktop',
    files: {
      user: [`${CLAUDE_MSIX}/claude_desktop_config.json`, '{app}/Claude/claude_desktop_config.json'],
      logs: ['~/Library/Logs/Claude', `${CLAUDE_MSIX}/logs`, '{app}/Claude/logs'],
    },
    key: 'mcpServers',
    refuses: ['comment', 'trailing comma', 'byte order mark'],
    urls: 'not in the file',
    kind: 'app',
    passes: 'the basics',
    startsIn: 'root',
    restart: 'Quit Claude Desktop from its menu (closing the window is not enough), and open it again.',
  },
  {
    name: 'claude-code',
    title: 'Claude Code',
    files: {
      user: ['{own}/.claude.json'],
      project: '.mcp.json',
      hasLocalScope: true,
      own: ['CLAUDE_CONFIG_DIR', '~'],
      logs: ['~/.claude/debug', '~/.claude/debug'],
    },
    key: 'mcpServers',
    refuses: ['comment', 'trailing comma'],
    isTyped: true,
    urls: 'need a type',
    variables: 'braces',
    kind: 'terminal',
    passes: 'all',
    startsIn: 'project',
    speaks2026: true,
    toolNames: { form: 'mcp__{server}__{tool}', max: 128 },
    restart: 'Start a new Claude Code session; /mcp shows its servers.',
    logHint: 'Run "claude --debug=mcp" to have one written.',
  },
  {
    name: 'cursor',
    title: 'Cursor',
    files: { user: ['~/.cursor/mcp.json'], project: '.cursor/mcp.json' },
    key: 'mcpServers',
    isTyped: true,
    variables: 'env',
    kind: 'editor',
    passes: 'all',
    startsIn: 'home',
    toolNames: { form: '{server}{tool}', max: 60 },
    restart: 'Restart Cursor; its MCP settings show its servers.',
    logHint: 'Open the Output panel and choose "MCP Logs".',
  },
  {
    name: 'vscode',
    title: 'VS Code',
    files: { user: ['{app}/Code/User/mcp.json'], project: '.vscode/mcp.json' },
    key: 'servers',
    isTyped: true,
    variables: 'env',
    kind: 'editor',
    passes: 'all',
    startsIn: 'project',
    maxTools: 128,
    restart: 'In VS Code, run the command "MCP: List Servers" and start or restart the server there.',
    logHint: 'Run the command "MCP: List Servers", choose the server, then "Show Output".',
  },
  {
    name: 'windsurf',
    title: 'Windsurf',
    files: { user: ['{config}/devin/mcp_config.json', '~/.codeium/windsurf/mcp_config.json'] },
    key: 'mcpServers',
    variables: 'env',
    kind: 'editor',
    passes: 'all',
    startsIn: 'home',
    maxTools: 100,
    restart: 'Restart Windsurf.',
  },
  {
    name: 'codex',
    title: 'Codex',
    files: {
      user: ['{own}/config.toml'],
      project: '.codex/config.toml',
      own: ['CODEX_HOME', '~/.codex'],
      logs: ['{own}/log', '{own}/log'],
    },
    key: 'mcp_servers',
    urls: 'no SSE',
    variables: 'listed',
    kind: 'terminal',
    passes: 'the basics',
    startsIn: 'project',
    toolNames: { form: 'mcp__{server}__{tool}', max: 128 },
    restart: "Start a new Codex session. It reads a project's file only once you trust that project.",
  },
  {
    name: 'gemini',
    title: 'Gemini CLI',
    files: { user: ['~/.gemini/settings.json'], project: '.gemini/settings.json' },
    key: 'mcpServers',
    refuses: ['trailing comma'],
    variables: 'shell',
    kind: 'terminal',
    passes: 'all but secrets',
    startsIn: 'project',
    maxTools: 512,
    toolNames: { form: 'mcp_{server}_{tool}', max: 63 },
    avoidsUnderscores: true,
    restart: 'Start a new Gemini CLI session; /mcp shows its servers.',
  },
  {
    name: 'zed',
    title: 'Zed',
    files: { user: ['{config}/zed/settings.json'], project: '.zed/settings.json' },
    key: 'context_servers',
    kind: 'editor',
    passes: 'all',
    startsIn: 'project',
    restart: 'Restart Zed; the settings of the Agent Panel show its servers.',
  },
];

export const HOST_NAMES = HOSTS.map((host) => host.name);

export function findHost(typed: string): Host {
  const fold = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
  const host = HOSTS.find(({ name, title }) => [name, title].map(fold).includes(fold(typed)));
  if (host) return host;
  throw new UsageError(`There is no host ${JSON.stringify(typed)}.`, {
    hint: `${didYouMean(typed, HOST_NAMES) ?? ''} The hosts are ${HOST_NAMES.join(', ')}.`.trim(),
  });
}
