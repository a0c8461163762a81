import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Records, Selection, ShownRecord } from '../activity.ts';
import { Heading } from './parts.tsx';
import { OutcomeBadge, RecordDetails } from './record.tsx';
import { ask, useLive, whileSeen } from './server.ts';
import { duration, t, time } from './words.ts';

const LOOK_MS = 1000;

/** Puts what is new on top of what is shown. */
function merge(shown: Records | undefined, fresh: Records): Records {
  if (!shown) return fresh;
  const staying = shown.records.filter(
    ({ id, outcome }) => outcome !== 'started' || fresh.started.includes(id),
  );
  const records = [...fresh.records, ...staying];
  const hasMore = shown.hasMore || fresh.hasMore || records.length > fresh.size;
  return { ...fresh, records: records.slice(0, fresh.size), hasMore };
}

export function AuditLog({
  selection,
  empty,
}: {
  selection: Selection;
  empty: JSX.Element;
}): JSX.Element | null {
  /** Where each page that was turned back ended. The first page is live. */
  const [turns, setTurns] = useState<number[]>([]);
  const [isPaused, setPaused] = useState(false);
  const [page, setPage] = useState<Records>();
  const [opened, setOpened] = useState<ShownRecord>();
  const before = turns.at(-1);
  const live = useRef<Records>();

  useLive(
    async (over) => {
      if (before !== undefined) live.current = undefined;
      else if (isPaused && live.current) return undefined;
      const started = live.current?.records
        .filter(({ outcome }) => outcome === 'started')
        .map(({ id }) => id);
      const fresh = await ask('records', { ...selection, before, after: live.current?.last, started });
      if (!fresh || over.aborted) return LOOK_MS;
      if (before === undefined) live.current = merge(live.current, fresh);
      setPage(live.current ?? fresh);
      return before === undefined ? whileSeen(LOOK_MS) : undefined;
    },
    [before, isPaused],
  );
  if (!page) return null;
  if (page.records.length === 0 && before === undefined) return empty;
  const oldest = page.records.at(-1)?.id;

  return (
    <>
      <Heading title={t.log}>
        <button type="button" disabled={before !== undefined} onClick={() => setPaused(!isPaused)}>
          {isPaused ? t.resume : t.pause}
        </button>
        <button type="button" disabled={before === undefined} onClick={() => setTurns(turns.slice(0, -1))}>
          {t.newer}
        </button>
        <button
          type="button"
          disabled={!page.hasMore}
          onClick={() => oldest && oldest !== before && setTurns([...turns, oldest])}
        >
          {t.older}
        </button>
      </Heading>
      <div class="card">
        <table class="log" aria-label={t.log}>
          <thead>
            <tr>
              <th class="when">{t.time}</th>
              <th>{t.tool}</th>
              <th class="wide who">{t.server}</th>
              <th class="wide who">{t.caller}</th>
              <th class="how">{t.outcome}</th>
              <th class="wide figure how">{t.duration}</th>
            </tr>
          </thead>
          <tbody>
            {page.records.map((record) => (
              <tr key={record.id}>
                <td class="muted">{time(record.time, true)}</td>
                <td>
                  <button type="button" class="link name whole-row" onClick={() => setOpened(record)}>
                    {record.name}
                  </button>
                </td>
                <td class="wide">{record.server}</td>
                <td class="wide">{record.caller}</td>
                <td>
                  <OutcomeBadge outcome={record.outcome} />
                </td>
                <td class="wide figure">{duration(record.durationMs)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {opened && <RecordDetails record={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}
