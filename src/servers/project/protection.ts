import { nameMatcher } from '../../core/names.ts';

/**
 * `secret` and `git` are neither read nor written. `policy` would run code or loosen policy later, so it is
 * only read. `loaded` is code that the running config loads: changing it needs approval.
 */
export type Protection = 'secret' | 'git' | 'policy' | 'loaded';
export type Kind = 'file' | 'folder' | 'link';

const anyOf = (...names: string[]): string => `(?:^|/)(?:${names.join('|').replaceAll('.', '\\.')})`;

const GIT_FOLDER = /(?:^|\/)\.git(?:\/|$)/;
const SECRET_FOLDER = new RegExp(
  `${anyOf('.ssh', '.aws', '.azure', '.gnupg', '.kube', '.config/(?:gcloud|gh)')}(?:/|$)`,
);
const SECRET_FILE = new RegExp(
  `${anyOf(
    '.env[^/]*',
    '.dev.vars',
    'id_(?:rsa|dsa|ecdsa|ed25519)[^/]*',
    '[._]netrc',
    '.(?:npmrc|pypirc|pgpass|my.cnf|htpasswd|git-credentials|vault-token)',
    '.docker/config.json',
    '.?credentials(?:.(?:json|toml|ya?ml))?',
    '.?secrets.(?:json|toml|ya?ml)',
    '(?:client_secret|service[-_]?account)[^/]*.json',
  )}$|\\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\\.backup)$`,
);
/** In a bare repository, which may have any name. */
const GIT_OBJECT = /(?:^|\/)objects\/(?:pack\/[^/]+\.pack|[\da-f]{2}\/[\da-f]{38,62})$/;
const NOT_SECRET = /[._-](?:example|sample|template|dist)(?:\.[^/]*)?$|\.pub$/;
const POLICY_FILE = new RegExp(
  `${anyOf(
    'mcpwright.jsonc?',
    '.?mcp.json',
    'mcp_config.json',
    'claude_desktop_config.json',
    '.claude.json',
    '.claude/settings(?:.local)?.json',
    '.codex/config.toml',
    '.cursor/hooks.json',
    '.(?:gemini|zed|vscode)/settings.json',
    '.vscode/tasks.json',
    '.gitconfig',
    '.config/git/config',
    '.(?:bashrc|bash_profile|profile|zshrc|zshenv|zprofile)',
  )}$`,
);
/** As a link, a host's folder would give its config a second, unprotected name. */
const HOST_FOLDER = new RegExp(`${anyOf('.(?:claude|codex|cursor|gemini|zed|vscode)')}$`);

/** One spelling for all that some file system takes as the same name. Used on every system, to be safe. */
export function fold(path: string): string {
  if (/^[ -~]*$/.test(path)) return path.toLowerCase();
  return path
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .toUpperCase()
    .toLowerCase();
}

/** Judges a folded path, relative to the root and with forward slashes, by its name alone. */
export function protectionByName(
  unprotect: readonly string[] = [],
): (folded: string, kind: Kind) => Protection | undefined {
  const isExempt = pathMatcher(unprotect);
  return (folded, kind) => {
    if (GIT_FOLDER.test(folded)) return 'git';
    // A folder named .env is a Python environment, and one named credentials is source code.
    const isSecretFile = kind !== 'folder' && SECRET_FILE.test(folded) && !NOT_SECRET.test(folded);
    if ((isSecretFile || SECRET_FOLDER.test(folded) || GIT_OBJECT.test(folded)) && !isExempt(folded))
      return 'secret';
    return POLICY_FILE.test(folded) || (kind === 'link' && HOST_FOLDER.test(folded)) ? 'policy' : undefined;
  };
}

/** A pattern matches at any depth, and covers all that is in a folder. */
export function pathMatcher(patterns: readonly string[]): (folded: string) => boolean {
  if (patterns.length === 0) return () => false;
  const stems = patterns.map((pattern) =>
    fold(pattern.replaceAll('\\', '/')).replace(/^(?:\.|\*\*)?\/|\/$/g, ''),
  );
  const matches = nameMatcher(stems.map((stem) => `*/${stem}/*`));
  return (folded) => matches(`/${folded}/`);
}
