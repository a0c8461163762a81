import type { JSX, TargetedKeyboardEvent, TargetedPointerEvent } from 'preact';
import { useState } from 'preact/hooks';
import type { Figures } from '../../guards/audit/tally.ts';
import type { Overview } from '../activity.ts';
import { duration, number, percent, t, time } from './words.ts';

interface Measure {
  title: string;
  format(value: number): string;
  /** Each is drawn over the one before, which is never shorter. */
  layers: [look: string, value: (figures: Figures) => number | null][];
  headline(figures: Figures): string;
  /** Says what the second layer is. */
  legend(figures: Figures): string;
}

const measures = (): Measure[] => [
  {
    title: t.calls,
    format: number,
    layers: [
      ['accent', ({ count }) => count],
      ['warn', ({ refused }) => refused],
    ],
    headline: ({ count }) => number(count),
    legend: ({ refused }) => `${t.outcomes.refused} ${number(refused)}`,
  },
  {
    title: t.errors,
    format: number,
    layers: [['bad', ({ errors }) => errors]],
    headline: ({ errors }) => number(errors),
    legend: ({ errors, count, refused }) => `${t.failureRate} ${percent(errors, count - refused)}`,
  },
  {
    title: `${t.latency} (p95)`,
    format: duration,
    layers: [
      ['pale', ({ p95 }) => p95],
      ['accent', ({ p50 }) => p50],
    ],
    headline: ({ p95 }) => duration(p95),
    legend: ({ p50 }) => `${t.median} ${duration(p50)}`,
  },
];

/** The next round number. */
function ceiling(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return ([1, 1.5, 2, 3, 4, 5, 6, 8].find((factor) => factor * unit >= value) ?? 10) * unit;
}

/** Three plots with one cursor, which the pointer or the arrow keys move. Without it they show the totals. */
export function Plots({ since, step, periods, total }: Overview): JSX.Element {
  const [cursor, setCursor] = useState<number>();
  const last = periods.length - 1;
  const figures = periods[cursor ?? -1] ?? total;
  const span =
    cursor === undefined ? '' : `${time(since + cursor * step)} – ${time(since + (cursor + 1) * step)}`;
  const moveTo = (index: number): void => setCursor(Math.min(Math.max(index, 0), last));

  function point({ currentTarget, clientX }: TargetedPointerEvent<HTMLElement>): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    moveTo(Math.floor(((clientX - left) / width) * periods.length));
  }
  function press(event: TargetedKeyboardEvent<HTMLElement>): void {
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -periods.length, End: periods.length }[event.key];
    if (by === undefined) return;
    event.preventDefault();
    moveTo((cursor ?? last + 1) + by);
  }

  return (
    <div class="plots">
      {measures().map(({ title, format, layers, headline, legend }) => {
        const top = ceiling(Math.max(...periods.map((each) => layers[0]?.[1](each) ?? 0)) || 1);
        return (
          <figure key={title} class="card plot">
            <figcaption>
              <span class="title">{title}</span>
              <strong>{headline(figures)}</strong>
              <span class="small muted">
                {layers[1] && <i class={`swatch ${layers[1][0]}`} />}
                {legend(figures)}
              </span>
            </figcaption>
            <div class="axis end">{format(top)}</div>
            <div
              class="bars"
              role="slider"
              tabIndex={0}
              aria-label={title}
              aria-valuemin={0}
              aria-valuemax={last}
              aria-valuenow={cursor ?? last}
              aria-valuetext={`${span} ${headline(figures)}, ${legend(figures)}`}
              onPointerMove={point}
              onPointerDown={point}
              onPointerLeave={(event) => event.pointerType === 'mouse' && setCursor(undefined)}
              onKeyDown={press}
              onBlur={() => setCursor(undefined)}
            >
              {periods.map((period, index) => (
                <span key={index} class={index === cursor ? 'pointed' : undefined}>
                  {layers.map(([look, valueIn]) => {
                    const value = valueIn(period);
                    return value ? (
                      <i key={look} class={look} style={{ height: `${(100 * value) / top}%` }} />
                    ) : null;
                  })}
                </span>
              ))}
            </div>
            <div class="axis">
              <span>{span || time(since)}</span>
              <span>{!span && t.now}</span>
            </div>
          </figure>
        );
      })}
    </div>
  );
}
