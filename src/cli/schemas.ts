import { schema as consoleSecrets } from '../console/sessions.ts';
import { schema as approvals } from '../guards/approval/tables.ts';
import { auditSchema } from '../guards/audit/table.ts';
import { schema as requests } from '../guards/idempotency/records.ts';
import { schema as keys } from '../guards/keys.ts';
import { schema as outputPages } from '../guards/output-cap/shelf.ts';
import { schema as rateLimits } from '../guards/rate-limit/shared.ts';
import { jobsSchema } from '../jobs/table.ts';
import { schema as todos } from '../servers/todo/table.ts';
import { schema as serving } from '../store/servers.ts';
import { schema as sessions } from '../store/sessions.ts';
import { schema as signingKeys } from '../store/signing-key.ts';
import { schema as state } from '../store/state.ts';
import type { StoreSchema } from '../store/store.ts';

/** Every part that keeps data in the store. */
export const SCHEMAS: readonly StoreSchema<unknown>[] = [
  approvals,
  auditSchema,
  consoleSecrets,
  jobsSchema,
  keys,
  outputPages,
  rateLimits,
  requests,
  serving,
  sessions,
  signingKeys,
  state,
  todos,
];
