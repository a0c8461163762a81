import { dirname } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { nearest } from '../core/suggest.ts';
import type { ConfigFile } from '../hosts/config-file.ts';
import type { Host } from '../hosts/hosts.ts';
import { extensionsIn } from '../hosts/json.ts';
import { type HostServer, orMistake, toEntry } from '../hosts/servers.ts';
import { mapTexts } from '../hosts/variables.ts';
import { placeIn } from '../toolchain/config/text.ts';
import type { Subject } from './examine.ts';
import { error, type Finding, hasError, mistake, warning } from './finding.ts';

const LIST_KEYS = ['mcpServers', 'servers', 'mcp_servers', 'context_servers'];
const PLACEHOLDER =
  /^(Bearer )?(<[^<>]+>|your[-_ ].*|.*[-_]here|x{4,}|\.\.\.|(你|您)的.*|请(填|输入|替换).*)$/i;

/** What we can read, and this host cannot or does not. */
export function checkFile(host: Host, file: ConfigFile): Finding[] {
  const { path, file: name } = file.location;
  if (!file.exists || path.length > 1) return [];
  const offsets = {
    ...(host.refuses && extensionsIn(file.text)),
    'byte order mark': file.hasBom ? 0 : undefined,
  };
  const findings = (host.refuses ?? []).flatMap((what) => {
    const offset = offsets[what];
    if (offset === undefined) return [];
    const place = placeIn(name, file.text, offset);
    return what === 'byte order mark'
      ? [
          warning(
            'broken-config',
            `${place}: The file starts with a ${what} (BOM), which ${host.title} may refuse.`,
            'Save it as UTF-8 without BOM.',
          ),
        ]
      : [
          error(
            'broken-config',
            `${place}: ${host.title} does not take a ${what} in this file.`,
            'Remove it.',
          ),
        ];
  });
  const keys = Object.keys(Object(file.valueAt([])));
  const strays = keys.filter(
    (key) =>
      key !== host.key &&
      LIST_KEYS.some((each) => each.toLowerCase() === key.toLowerCase() || `${key}s` === each),
  );
  return [
    ...findings,
    ...strays.map((key) =>
      error(
        'broken-config',
        `${file.placeOf([key])}: ${host.title} does not read "${key}".`,
        `Put those servers in "${host.key}".`,
      ),
    ),
  ];
}

export async function subjectOf(host: Host, server: HostServer): Promise<Subject> {
  const { name, file, path, written, portable } = server;
  const place = file.placeOf(path);
  const entry = await orMistake(() => toEntry(host, server));
  if (entry instanceof UsageError) return { name, place, known: [mistake(entry)] };
  const known = checkEntry(host, server);
  if (entry.source.kind === 'unset' && /(?<!\$)\$\{input:/.test(JSON.stringify(portable))) {
    const problem = `${host.title} asks you for its inputs, and keeps them to itself. ${entry.source.reason}`;
    return {
      name,
      place,
      known: [...known, warning('not-started', problem, 'Set that variable here to check it.')],
    };
  }
  // The loader would expand a leading ~, which a host does not.
  const command = /^[~.][^$]*$/.test(String(portable.command)) && { command: String(portable.command) };
  const isHttp = /^(streamable-?)?http$/i.test(String(written.type)) && host.urls === 'need a type';
  return {
    name,
    place,
    known,
    entry: hasError(known) ? undefined : { ...entry, source: { ...entry.source, ...command } },
    transport: isHttp || host.urls === 'no SSE' ? 'http' : undefined,
    folders: {
      hasLooseFolder: file.location.scope === 'user' && path[0] !== 'projects' && !portable.cwd,
      likelyFolders: [
        process.cwd(),
        dirname(file.location.file),
        ...(typeof written.cwd === 'string' ? [written.cwd] : []),
      ],
    },
  };
}

function checkEntry(host: Host, { name, written, portable }: HostServer): Finding[] {
  const findings: Finding[] = [];
  const { title } = host;
  if (portable.url && host.urls === 'not in the file') {
    const fix = `Add it as a connector in the app, or run "mcpwright install ${host.name} URL".`;
    findings.push(
      error(
        'wrong-transport',
        `${title} starts only commands from this file, and this entry has a "url".`,
        fix,
      ),
    );
  }
  if (portable.url && host.urls === 'need a type' && !written.type)
    findings.push(
      error('broken-config', `${title} refuses a "url" without a "type".`, 'Add "type": "http".'),
    );
  if (written.cwd && host.kind === 'app')
    findings.push(
      warning('ignored-setting', `${title} ignores "cwd".`, 'Write full paths in "command" and "args".'),
    );
  if (host.avoidsUnderscores && name.includes('_'))
    findings.push(
      warning(
        'tool-name',
        `The policies of ${title} misread a server's name that has "_" in it.`,
        'Use "-".',
      ),
    );
  for (const key of Object.keys(written)) {
    const [meant] = nearest(
      key,
      ['args', 'env', 'headers'].filter(
        (each) => !(each in written) && Math.abs(each.length - key.length) <= 1,
      ),
    );
    if (meant)
      findings.push(warning('ignored-setting', `${title} ignores "${key}".`, `Did you mean "${meant}"?`));
  }
  mapTexts([portable.env, portable.headers, { url: portable.url }], (text, key) => {
    const form = {
      env: 'Write it as ${env:NAME}.',
      braces: 'Write it as ${NAME}.',
      shell: 'Write it as $NAME.',
      listed: 'Name it in env_vars.',
    };
    if (text.includes('$${'))
      findings.push(
        warning(
          'missing-variable',
          `${title} does not expand the variable in "${key}": the server gets it as it stands.`,
          host.variables ? form[host.variables] : 'Write the value itself.',
        ),
      );
    if (PLACEHOLDER.test(text))
      findings.push(
        warning(
          'missing-variable',
          `"${key}" still holds a placeholder.`,
          'Put the real value in its place.',
        ),
      );
    return text;
  });
  return findings;
}
