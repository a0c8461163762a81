import type { JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Decision } from '../../guards/approval/pending.ts';
import type { WaitingCall } from '../approvals.ts';
import { useAtRest } from './at-rest.ts';
import { Listing } from './parts.tsx';
import { ask } from './server.ts';
import { t, time } from './words.ts';

/** A text this long scrolls in a box. It then begins with a warning and ends with a marker. */
const SCROLLED_LENGTH = 4000;

interface Props {
  id: string;
  call: WaitingCall;
  isWaiting: boolean;
}

/** One call to decide. It keeps its place and its size afterwards, so that nothing moves under the pointer. */
export function Request({ id, call, isWaiting }: Props): JSX.Element {
  const [step, setStep] = useState<'choose' | 'confirm' | 'sending'>('choose');
  const [decided, setDecided] = useState<Decision | 'gone'>();
  const fate = decided ?? (isWaiting || step === 'sending' ? undefined : 'gone');
  const footer = useRef<HTMLDivElement>(null);
  const isReady = useAtRest(footer, step) && step !== 'sending';
  const listing = useMemo(() => <Listing text={call.text} />, [call]);

  // The button that had the focus is gone.
  const wasPressed = useRef(false);
  useEffect(() => {
    if (wasPressed.current) footer.current?.focus({ preventScroll: true });
  }, [step]);

  async function decide(decision: Decision): Promise<void> {
    setStep('sending');
    const wasWaiting = await ask('decide', { id, decision });
    if (wasWaiting !== undefined) setDecided(wasWaiting ? decision : 'gone');
    setStep('choose');
  }

  function button(label: string, look: string, act: () => void): JSX.Element {
    const press = (): void => {
      wasPressed.current ||= isReady;
      if (isReady) act();
    };
    return (
      <button key={label} type="button" class={look} aria-disabled={!isReady} onClick={press}>
        {label}
      </button>
    );
  }

  return (
    <article class={`card request ${fate ? 'finished' : ''}`} aria-labelledby={`tool-${id}`}>
      <div class="request-head">
        <h3 id={`tool-${id}`} class="name">
          {call.tool}
        </h3>
        <span class="caller muted">{t.from(call.caller)}</span>
        <span class="small muted">
          <span class="name">{id}</span> · {t.asked(time(call.createdAt), time(call.expiresAt))}
        </span>
      </div>
      <section aria-label={t.theCall} class={call.text.length > SCROLLED_LENGTH ? 'scrolled' : undefined}>
        {listing}
      </section>
      <div class={`choices ${step}`} ref={footer} tabIndex={-1}>
        <p role="status" class={fate === 'approve' || fate === 'always' ? 'good' : undefined}>
          {fate ? t.fates[fate] : step === 'confirm' && t.alwaysQuestion}
        </p>
        {!fate &&
          (step === 'confirm'
            ? [
                button(t.alwaysConfirm, 'primary', () => decide('always')),
                button(t.cancel, '', () => setStep('choose')),
              ]
            : [
                button(t.approve, 'primary', () => decide('approve')),
                button(t.always, '', () => setStep('confirm')),
                button(t.deny, 'bad', () => decide('deny')),
              ])}
      </div>
    </article>
  );
}
