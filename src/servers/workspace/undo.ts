import { ToolError } from '../../core/errors.ts';
import { type Desk, type Plan, removeEmptyFolders, type Step } from './changes.ts';
import { type Entry, fingerprint } from './journal.ts';
import { planDelete, planMove } from './plans.ts';

/** Undoing is a change like any other: it is checked, locked and journaled. */
export async function planUndo(desk: Desk, entry: Entry): Promise<Plan> {
  const { project, journal } = desk;
  const place = await project.check(entry.path, 'replace');
  if (place.path !== entry.path || (await fingerprint(place.real)) !== entry.after) {
    throw new ToolError(`${entry.path} has changed since change ${entry.id}, so that was not undone.`, {
      hint: 'Undo the later changes to it first, or change it back with edit_file.',
      code: 'changed',
    });
  }
  let reverse: Plan = {
    place,
    prepare: async () => ({
      after: await journal.fingerprintOfCopy(entry),
      apply: () => journal.restore(entry, place),
      summary: `Restored ${entry.path}.`,
    }),
  };
  if (entry.from) reverse = await planMove(desk, { source: entry.path, destination: entry.from });
  else if (!entry.hasCopy) reverse = await planDelete(desk, { path: entry.path, recursive: true });
  return {
    ...reverse,
    isUndo: true,
    async prepare() {
      const step = (await reverse.prepare()) as Step;
      const apply = async (record: Entry | undefined): Promise<void> => {
        await step.apply(record);
        await journal.forget(entry);
        await removeEmptyFolders(project, entry.path, entry.madeFolder);
      };
      return { ...step, apply, summary: `Undid change ${entry.id}. ${step.summary}` };
    },
  };
}

export async function findChange(
  { project, journal }: Desk,
  { id, path }: { id?: string | undefined; path?: string | undefined },
  caller: string,
): Promise<Entry> {
  const paths =
    path === undefined
      ? undefined
      : await Promise.all([project.check(path, 'replace'), project.check(path, 'write').catch(() => {})]);
  const entry = await journal.find(
    id,
    (change) =>
      change.caller === caller &&
      (id !== undefined || !change.isUndo) &&
      (paths?.some((place) => place && [change.path, change.from].includes(place.path)) ?? true),
  );
  if (entry) return entry;
  throw new ToolError(`There is no change${id ? ` ${id}` : ''}${path ? ` to ${path}` : ''} to undo.`, {
    hint: 'Your own changes through the file tools are kept for seven days; those of commands are not.',
    code: 'not_found',
  });
}
