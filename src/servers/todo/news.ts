/** The store's topic on which each change to a list is published. */
export const TOPIC = 'todo';

export interface Revised {
  caller: string;
  revision: number;
}
