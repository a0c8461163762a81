/** For `describe.skipIf`: skips aloud where a system program is missing, and fails in CI. */
export function lacks(program: string, isPresent: boolean) {
  if (isPresent) return false;
  if (process.env.CI === 'true') throw new Error(`${program} is needed in CI and was not found.`);
  console.warn(`Skipping the tests that need ${program}, which was not found.`);
  return true;
}
