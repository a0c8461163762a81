import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** Longer than a double click, and than it takes to stop a click that has begun. */
const REST_MS = 800;

/**
 * Whether an element has been in view of the tab, in the same place and at the same `step`, long enough
 * that a click on it was meant for it.
 */
export function useAtRest(element: RefObject<HTMLElement>, step: string): boolean {
  const [isAtRest, setAtRest] = useState(false);
  const seen = useRef({ step, place: '', timer: 0 }).current;
  seen.step = step;

  function check(): void {
    const top = Math.round((element.current?.getBoundingClientRect().top ?? 0) + scrollY);
    const place = `${seen.step} ${top} ${document.hidden}`;
    if (place === seen.place) return;
    seen.place = place;
    setAtRest(false);
    clearTimeout(seen.timer);
    seen.timer = window.setTimeout(() => setAtRest(true), REST_MS);
  }

  useLayoutEffect(check);
  useEffect(() => {
    const observer = new ResizeObserver(check);
    observer.observe(document.body);
    document.addEventListener('visibilitychange', check);
    return () => {
      observer.disconnect();
      document.removeEventListener('visibilitychange', check);
      clearTimeout(seen.timer);
    };
  }, []);
  return isAtRest;
}
