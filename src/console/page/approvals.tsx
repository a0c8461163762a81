import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Approvals, Remembered, WaitingCall } from '../approvals.ts';
import { Empty, Heading } from './parts.tsx';
import { Request } from './request.tsx';
import { ask, useLive } from './server.ts';
import { number, t, time } from './words.ts';

const MAX_OPEN = 20;
const RETRY_MS = 1000;

/** `call` is null for one that was gone before it could be shown. */
type Card = { id: string; call: WaitingCall | null };

export function ApprovalsView({ waiting, remembered }: Approvals): JSX.Element {
  // Cards are only ever added at the end, and removed only at the person's word.
  const [cards, setCards] = useState<Card[]>([]);
  const open = cards.filter(({ id }) => waiting.includes(id));
  const unseen = waiting.filter((id) => !open.some((card) => card.id === id));
  const next = open.length < MAX_OPEN ? unseen[0] : undefined;
  useLive(
    async (over) => {
      if (next === undefined) return undefined;
      const call = await ask('waitingCall', { id: next });
      if (call === undefined) return RETRY_MS;
      if (!over.aborted) setCards((shown) => [...shown, { id: next, call }]);
      return undefined;
    },
    [next],
  );

  return (
    <>
      <Heading title={t.waiting}>
        {open.length < cards.length && (
          <button type="button" class="quiet" onClick={() => setCards(open)}>
            {t.clearDecided}
          </button>
        )}
      </Heading>
      {cards.length + waiting.length === 0 && <Empty title={t.noneWaiting} hint={t.noneWaitingHint} />}
      {cards.map(
        ({ id, call }) => call && <Request key={id} {...{ id, call }} isWaiting={waiting.includes(id)} />,
      )}
      {next === undefined && unseen.length > 0 && <p class="muted">{t.moreWaiting(number(unseen.length))}</p>}
      <Heading title={t.remembered} />
      {remembered.length === 0 ? (
        <p class="muted">{t.noneRemembered}</p>
      ) : (
        <AlwaysAllowed uses={remembered} />
      )}
    </>
  );
}

function AlwaysAllowed({ uses }: { uses: Remembered[] }): JSX.Element {
  return (
    <div class="card">
      <table>
        <thead>
          <tr>
            <th>{t.tool}</th>
            <th class="wide">{t.server}</th>
            <th>{t.caller}</th>
            <th class="wide">{t.since}</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {uses.map(({ id, tool, server, caller, since }) => (
            <tr key={id}>
              <td class="name">{tool}</td>
              <td class="wide">{server}</td>
              <td>{caller}</td>
              <td class="wide muted">{time(since)}</td>
              <td class="figure">
                <button
                  type="button"
                  aria-label={`${t.withdraw} ${tool}`}
                  onClick={() => ask('withdraw', { id })}
                >
                  {t.withdraw}
                </button>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
