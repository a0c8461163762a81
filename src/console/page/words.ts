import { kept } from './shared.ts';
import { english } from './words-en.ts';
import { chinese } from './words-zh.ts';

const preferred = navigator.languages.find((tag) => /^(en|zh)\b/.test(tag));
export const language = kept(localStorage, 'language', preferred?.startsWith('zh') ? 'zh' : 'en');

/** The page's words in the present language. */
export const t = new Proxy(english, {
  get: (_, key) => Reflect.get(language.value === 'zh' ? chinese : english, key),
});

/** The browser's own region, where it is of the present language. */
function locale(): string {
  return navigator.languages.find((tag) => tag.startsWith(language.value)) ?? language.value;
}

export function number(value: number): string {
  return value.toLocaleString(locale());
}

export function percent(part: number, whole: number): string {
  return (part / (whole || 1)).toLocaleString(locale(), { style: 'percent', maximumSignificantDigits: 2 });
}

export function duration(milliseconds: number | null): string {
  if (milliseconds === null) return '–';
  return milliseconds < 1000 ? `${number(milliseconds)} ms` : `${number(milliseconds / 1000)} s`;
}

/** With the date, unless it is today's. */
export function time(at: number | string, withSeconds = false): string {
  const date = new Date(at);
  return date.toLocaleString(locale(), {
    ...(date.toDateString() !== new Date().toDateString() && { month: 'short', day: 'numeric' }),
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
    ...(withSeconds && { second: '2-digit' }),
  });
}

export function fullTime(at: string): string {
  return new Date(at).toLocaleString(locale(), { dateStyle: 'medium', timeStyle: 'long', hourCycle: 'h23' });
}
