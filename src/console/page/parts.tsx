import type { ComponentChildren, JSX } from 'preact';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Command({ line }: { line: string }): JSX.Element {
  return <code class="command">{line}</code>;
}

interface EmptyProps {
  title: string;
  hint: string;
  children?: ComponentChildren;
}

export function Empty({ title, hint, children }: EmptyProps): JSX.Element {
  return (
    <div class="card empty">
      <h3>{title}</h3>
      <p>{hint}</p>
      {children}
    </div>
  );
}

export function Heading({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="heading">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** The server has spelled these out. */
const SPELLED = /((?:\\u[\da-f]{4})+|⟨\d+ spaces⟩)/;
const MAX_MARKS = 200;

/** Text from elsewhere. A line that wraps is indented, so that its rest cannot pose as a line of its own. */
export function Listing({ text }: { text: string }): JSX.Element {
  return (
    <pre class="listing">
      {text.split(/(?<=\n)/).map((line, row) => {
        const pieces = line.split(SPELLED);
        return (
          <span key={row}>
            {pieces.length > 2 * MAX_MARKS
              ? line
              : pieces.map((piece, at) => (at % 2 === 1 ? <mark key={at}>{piece}</mark> : piece))}
          </span>
        );
      })}
    </pre>
  );
}
