import { storeError } from './errors.ts';

/** How many migrations each part has. A test keeps this in step with the parts themselves. */
export const PART_VERSIONS: Readonly<Record<string, number>> = {
  api_keys: 1,
  approvals: 1,
  audit: 2,
  console: 1,
  jobs: 1,
  output_cap: 2,
  rate_limits: 1,
  requests: 1,
  serving: 1,
  sessions: 1,
  signing_keys: 1,
  state: 1,
  todo: 1,
};

/** The version of the store as a whole. It rises with every migration and every new part. */
export const FORMAT = Object.values(PART_VERSIONS).reduce((total, version) => total + version);

/** The name under which `FORMAT` is recorded among the parts' versions. */
export const WHOLE = 'store';

export function refuseNewer(name: string, stored: number, known: number): void {
  if (stored <= known) return;
  throw storeError(
    `was written by a newer mcpwright (its "${name}" data is version ${stored}; this one reads up to ${known})`,
    'It was left as it is. Upgrade mcpwright.',
  );
}
