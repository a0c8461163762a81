import type { Duration } from './duration.ts';

/** The settings of the guards. */
export interface Policy {
  timeout?: Duration;
  /** How many calls one server runs at once. */
  concurrency?: number;
  /** Masks phone numbers, id numbers, cards and e-mail addresses in results. */
  maskPersonalData?: boolean;
}
