/** Stands in for your own data: an API, a database or files. */
export const notes = new Map([
  ['tea', 'Brew green tea at 80 °C for two minutes.'],
  ['rice', 'Rinse the rice, then simmer it for twelve minutes.'],
]);

export function namesStartingWith(typed: string): string[] {
  return [...notes.keys()].filter((name) => name.startsWith(typed));
}
