import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ServerReport, ServingProcess } from '../../store/servers.ts';
import { CatalogTables } from './catalog.tsx';
import { Badge, Command, Empty, Heading, type Tone } from './parts.tsx';
import { ask, useLive, whileSeen } from './server.ts';
import { number, t, time } from './words.ts';

const LOOK_MS = 2000;
const TONES: Record<keyof typeof t.states, Tone> = {
  running: 'good',
  starting: 'warn',
  failed: 'bad',
  idle: 'plain',
  stopped: 'plain',
};

export function ServersView(): JSX.Element | null {
  const [processes, setProcesses] = useState<ServingProcess[]>();
  useLive(async () => {
    const found = await ask('processes', {});
    if (found) setProcesses(found);
    return whileSeen(LOOK_MS);
  }, []);
  if (!processes) return null;
  const running = processes.filter(({ stoppedAt }) => !stoppedAt);
  const stopped = processes.filter(({ stoppedAt }) => stoppedAt);
  const cards = (some: ServingProcess[]): JSX.Element[] =>
    some.map((each) => <Process key={each.id} {...each} />);
  return (
    <>
      <Heading title={running.length > 0 ? t.states.running : t.views.servers} />
      {cards(running)}
      {running.length === 0 && (
        <Empty title={t.noServers} hint={t.noServersHint}>
          <Command line="mcpwright serve --http" />
        </Empty>
      )}
      {stopped.length > 0 && <Heading title={t.stopped} />}
      {cards(stopped)}
    </>
  );
}

function Process({
  url,
  host,
  pid,
  machine,
  folder,
  startedAt,
  stoppedAt,
  servers,
}: ServingProcess): JSX.Element {
  return (
    <article class="card process">
      <div class="process-head">
        <h3>{url ?? (host ? `${host} · stdio` : t.onStdio)}</h3>
        <p class="small muted">
          {stoppedAt ? t.stoppedAt(time(stoppedAt)) : t.startedAt(time(startedAt))} ·{' '}
          {t.process(pid, machine)} · {folder}
        </p>
      </div>
      {servers.map((server) => (
        <Server key={server.name} server={server} hasStopped={stoppedAt !== undefined} />
      ))}
    </article>
  );
}

function Server({ server, hasStopped }: { server: ServerReport; hasStopped: boolean }): JSX.Element {
  const { name, restarts, lastError, protocol, catalog } = server;
  const state = hasStopped ? 'stopped' : server.state;
  const restarted = restarts > 0 && t.restarts(number(restarts));
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span class="name">{name}</span>
        <span>
          <Badge tone={TONES[state]}>{t.states[state]}</Badge>
        </span>
        <span class={`remark small ${state === 'failed' ? 'bad' : 'muted'}`}>
          {[restarted, lastError].filter(Boolean).join(' · ')}
        </span>
        <span class="size small muted">
          {catalog && t.size(number(catalog.tools), number(catalog.tokens))}
        </span>
      </summary>
      {lastError && (
        <div class="note">
          <h4>{[t.lastError, restarted].filter(Boolean).join(' · ')}</h4>
          <p class="last-error">{lastError}</p>
        </div>
      )}
      {catalog ? (
        isOpen && <CatalogTables id={catalog.digest} />
      ) : (
        <p class="note">{state === 'idle' ? t.notStarted : t.notListed}</p>
      )}
      {protocol && <p class="note small">{t.protocol(protocol)}</p>}
    </details>
  );
}
