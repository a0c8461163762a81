import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { AuditSummary } from '../../guards/audit/summary.ts';
import type { Overview as Counted, Selection } from '../activity.ts';
import { Plots } from './plots.tsx';
import { ask, useLive, whileSeen } from './server.ts';
import { duration, number, percent, t } from './words.ts';

const LOOK_MS = 2000;

interface Props {
  selection: Selection;
  onTool(name: string): void;
}

export function Overview({ selection, onTool }: Props): JSX.Element | null {
  const [shown, setShown] = useState<{ counted: Counted; of: Selection }>();
  useLive(
    async (over) => {
      const counted = await ask('overview', selection);
      if (!counted || over.aborted) return LOOK_MS;
      // While the server counts anew, complete figures are better than fresh ones.
      const keeps = (old: typeof shown): boolean =>
        counted.progress < 1 && old?.of === selection && old.counted.progress === 1;
      setShown((old) => (keeps(old) ? old : { counted, of: selection }));
      return whileSeen(counted.progress < 1 ? 0 : LOOK_MS);
    },
    [selection],
  );
  if (!shown) return null;
  const { counted } = shown;
  const isCounting = counted.progress < 1;
  if (counted.total.count === 0 && !isCounting) return null;

  return (
    <div class="overview" aria-busy={isCounting || shown.of !== selection}>
      {isCounting && <p class="counting small muted">{t.counting(percent(counted.progress, 1))}</p>}
      <Plots {...counted} />
      <div class="rankings">
        <Ranking
          title={t.slowest}
          none={t.noneSlow}
          tools={counted.slowest}
          columns={[
            [t.median, ({ p50 }) => duration(p50)],
            ['p95', ({ p95 }) => duration(p95)],
          ]}
          onTool={onTool}
        />
        <Ranking
          title={t.failing}
          none={t.noneFailing}
          tools={counted.failing}
          columns={[
            [t.failureRate, ({ errors, count }) => percent(errors, count)],
            [t.errors, ({ errors }) => number(errors)],
          ]}
          onTool={onTool}
        />
      </div>
    </div>
  );
}

interface RankingProps extends Pick<Props, 'onTool'> {
  title: string;
  none: string;
  tools: AuditSummary[];
  columns: [heading: string, cell: (tool: AuditSummary) => string][];
}

function Ranking({ title, none, tools, columns, onTool }: RankingProps): JSX.Element {
  return (
    <div class="card ranking">
      <table aria-label={title}>
        <thead>
          <tr>
            <th class="title">{title}</th>
            {columns.map(([heading]) => (
              <th key={heading} class="figure">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {tools.map((tool) => (
            <tr key={tool.name}>
              <td>
                <button type="button" class="link name" onClick={() => onTool(tool.name)}>
                  {tool.name}
                </button>
              </td>
              {columns.map(([heading, cell]) => (
                <td key={heading} class="figure">
                  {cell(tool)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {tools.length === 0 && <p class="note">{none}</p>}
    </div>
  );
}
