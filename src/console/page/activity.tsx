import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Selection } from '../activity.ts';
import { AuditLog } from './audit-log.tsx';
import { Overview } from './overview.tsx';
import { Command, Empty } from './parts.tsx';
import { shared } from './shared.ts';
import { t } from './words.ts';

const TYPING_MS = 250;
const UNFILTERED = { outcome: '', name: '', server: '', caller: '' } as const;

/** Outside the view, so that it is still set after a look at another. */
const chosen = shared<Selection>({ range: 'day', zone: new Date().getTimezoneOffset(), ...UNFILTERED });
const choose = (change: Partial<Selection>): void => chosen.set({ ...chosen.value, ...change });

export function ActivityView(): JSX.Element {
  const typed = chosen.use();
  const [selection, setSelection] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSelection(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  function menu(field: 'range' | 'outcome', label: string, options: Record<string, string>): JSX.Element {
    return (
      <label>
        {label}
        <select value={typed[field]} onChange={(event) => choose({ [field]: event.currentTarget.value })}>
          {Object.entries(options).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      </label>
    );
  }

  function box(field: 'name' | 'server' | 'caller', label: string): JSX.Element {
    return (
      <label>
        {label}
        <input
          type="search"
          value={typed[field]}
          placeholder={t.any}
          maxLength={200}
          spellcheck={false}
          onInput={(event) => choose({ [field]: event.currentTarget.value })}
        />
      </label>
    );
  }

  const empty =
    selection.outcome || selection.name || selection.server || selection.caller ? (
      <Empty title={t.noMatch} hint={t.noMatchHint}>
        <button type="button" onClick={() => choose(UNFILTERED)}>
          {t.clearFilters}
        </button>
      </Empty>
    ) : (
      <Empty title={t.noCalls} hint={t.noCallsHint}>
        <Command line="mcpwright call get_current_time" />
      </Empty>
    );

  return (
    <>
      <search class="filters">
        {menu('range', t.period, t.ranges)}
        {menu('outcome', t.outcome, { '': t.any, ...t.outcomes })}
        {box('name', t.tool)}
        {box('server', t.server)}
        {box('caller', t.caller)}
      </search>
      <Overview selection={selection} onTool={(name) => choose({ name })} />
      <AuditLog key={JSON.stringify(selection)} selection={selection} empty={empty} />
    </>
  );
}
