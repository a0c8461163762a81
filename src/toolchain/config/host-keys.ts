import { isObject } from '../../core/json.ts';

/** Keys that hosts put in an entry and that mean nothing here. A host's approvals are not ours. */
const IGNORED = [
  ...['type', 'transport', 'transportType', 'name', 'title', 'description', 'icon', 'version', 'source'],
  ...['autoApprove', 'alwaysAllow', 'dev', 'gallery', 'isActive'],
];

const SYNONYMS = new Map([
  ['serverUrl', 'url'],
  ['httpUrl', 'url'],
  ['includeTools', 'include'],
  ['excludeTools', 'exclude'],
  ['disabledTools', 'exclude'],
]);

export function isHostKey(key: string, value: unknown): boolean {
  // Hosts disagree on the unit of a bare number.
  return (
    IGNORED.includes(key) || (key === 'timeout' && typeof value === 'number') || /^(\$|\/\/|_)/.test(key)
  );
}

/** An entry with the hosts' spellings of our keys put into ours. */
export function inOurWords(entry: Record<string, unknown>): Record<string, unknown> {
  const ours = new Map<string, unknown>();
  for (const [key, value] of Object.entries(entry)) {
    const name = key === 'tools' && Array.isArray(value) ? 'include' : (SYNONYMS.get(key) ?? key);
    const earlier = ours.get(name);
    if (value === null || (key === 'enabled' && typeof value === 'boolean')) continue;
    if ((key === 'auth' || key === 'oauth') && isObject(value) && !('builtin' in entry))
      ours.set('oauth', readOAuth(value));
    // A tool stays hidden whichever list hides it.
    else if (name === 'exclude' && earlier) ours.set(name, [earlier, value].flat());
    else ours.set(name in entry && name !== 'exclude' ? key : name, value);
  }
  if (entry.enabled === false) ours.set('disabled', true);
  return Object.fromEntries(ours);
}

/** Cursor's `auth`, or another host's `oauth`. Endpoints are always found from the server's metadata. */
function readOAuth({ CLIENT_ID, CLIENT_SECRET, scopes, ...rest }: Record<string, unknown>): object {
  const ours = Object.entries(rest).filter(
    ([key]) => !/^(enabled|redirectUri|(auth|token)\w*Url)$/.test(key),
  );
  const scope = Array.isArray(scopes) ? scopes.join(' ') || undefined : scopes;
  return { clientId: CLIENT_ID, clientSecret: CLIENT_SECRET, scope, ...Object.fromEntries(ours) };
}
