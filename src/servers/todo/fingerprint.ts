import { digest } from '../../core/json.ts';
import type { Dates } from './dates.ts';
import type { Content } from './model.ts';

/** Stands for one version of a todo, as far as both file formats carry it. */
export function fingerprint(todo: Content, dates: Dates): string {
  const { title, description, priority, tags, due, completed, completedAt } = todo;
  const parts = [title, description, priority, tags.toSorted(), due, completed, dates.dayOf(completedAt)];
  return digest(parts).slice(0, 16);
}
