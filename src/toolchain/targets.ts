import type { Entry, Plan, PlanRequest } from './plan.ts';

export async function resolveTargets(request: PlanRequest): Promise<Plan> {
  const entries = request.targets.map(
    (name): Entry => ({ name, source: { kind: 'builtin', name, settings: {} }, folder: process.cwd() }),
  );
  return { request, entries, profiles: {}, http: {} };
}
