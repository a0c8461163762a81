import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ShownRecord } from '../activity.ts';
import { Badge, Listing, type Tone } from './parts.tsx';
import { duration, fullTime, t } from './words.ts';

const TONES: Record<ShownRecord['outcome'], Tone> = {
  ok: 'good',
  error: 'bad',
  refused: 'warn',
  asked: 'plain',
  started: 'plain',
};

export function OutcomeBadge({ outcome }: Pick<ShownRecord, 'outcome'>): JSX.Element {
  return <Badge tone={TONES[outcome]}>{t.outcomes[outcome]}</Badge>;
}

export function RecordDetails({ record, onClose }: { record: ShownRecord; onClose(): void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const facts = [
    [t.time, fullTime(record.time)],
    [t.duration, duration(record.durationMs)],
    [t.server, record.server],
    [t.caller, record.caller],
    [t.client, record.client],
    [t.connection, record.connection],
    [t.method, record.method],
  ];
  const texts = [
    [t.arguments, record.arguments],
    [t.result, record.result],
  ];
  return (
    <dialog ref={dialog} onClose={onClose} closedby="any" aria-labelledby="record-name">
      <div class="heading">
        <h2 id="record-name" class="name">
          {record.name}
        </h2>
        <button type="button" onClick={() => dialog.current?.close()}>
          {t.close}
        </button>
      </div>
      <dl>
        <dt>{t.outcome}</dt>
        <dd>
          <OutcomeBadge outcome={record.outcome} /> <span class="name muted">{record.code}</span>
          {record.outcome === 'started' && t.startedHint}
        </dd>
        {facts.map(([label, value]) => value && [<dt key="label">{label}</dt>, <dd key="value">{value}</dd>])}
      </dl>
      {texts.map(
        ([label, text]) => text && [<h3 key="label">{label}</h3>, <Listing key="text" text={text} />],
      )}
      <p class="small muted">{t.excerptHint}</p>
    </dialog>
  );
}
