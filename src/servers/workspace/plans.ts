import { readdir, rename, rm } from 'node:fs/promises';
import { ToolError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import type { Place } from '../project/project.ts';
import { fold } from '../project/protection.ts';
import { inside } from '../project/real-path.ts';
import { replaceAtomically, writeDurably } from './atomic.ts';
import type { Desk, Plan, Step } from './changes.ts';
import { unifiedDiff } from './diff.ts';
import { fingerprint, fingerprintOfBytes, NOTHING } from './journal.ts';
import { assertFile, bytesAt, missing, withFile } from './open.ts';
import { replaceText, rewriteText } from './splice.ts';
import { decode, encode, type Format, formatOf, notText, PLAIN } from './text.ts';

const MAX_EDIT_BYTES = 16 * MiB;

interface TextArguments {
  path: string;
  encoding?: string | undefined;
}

export async function planWrite({ project }: Desk, args: TextArguments & { content: string }): Promise<Plan> {
  const place = await project.check(args.path, 'write');
  if (/[\\/]$/.test(args.path)) {
    throw new ToolError(`${args.path} names a folder.`, {
      hint: 'Write a file in it, and the folder is made.',
    });
  }
  if (place.stats) await assertWritable(place);
  return {
    place,
    async prepare() {
      if (!place.stats) {
        const format = formatOf(Buffer.alloc(0), args.encoding) ?? PLAIN;
        const bytes = await encode(args.content, format, place.path);
        return writing(place, bytes, `Created ${place.path} (${bytes.length} bytes).`);
      }
      const old = await readText(place, args.encoding);
      const content = old.format.mark.length > 0 ? args.content.replace(/^\ufeff/, '') : args.content;
      const text = await rewriteText(old.text, content);
      if (old.isWhole && text === old.text)
        return `${place.path} already has this text. Its line endings are kept.`;
      const bytes = await encode(text, old.format, place.path);
      const kept = text === content ? '' : ', with the line endings that it had';
      return writing(place, bytes, `Wrote ${place.path} (${bytes.length} bytes${kept}).`);
    },
  };
}

export async function planEdit(
  { project }: Desk,
  args: TextArguments & { oldText: string; newText: string; replaceAll: boolean; dryRun: boolean },
): Promise<Plan> {
  const place = await project.check(args.path, 'write');
  const { path } = place;
  await assertWritable(place);
  if (args.oldText === '') {
    throw new ToolError('oldText is empty, so it matches everywhere.', {
      hint: 'Nothing was changed. Give the text to replace, or use write_file.',
    });
  }
  if ((place.stats?.size ?? 0) > MAX_EDIT_BYTES) {
    throw new ToolError(`${path} is larger than the ${MAX_EDIT_BYTES / MiB} MiB that can be edited.`, {
      hint: 'Change it with run_command.',
      code: 'too_large',
    });
  }
  return {
    place,
    isDryRun: args.dryRun,
    async prepare() {
      const old = await readText(place, args.encoding);
      if (
        old.format.encoding !== PLAIN.encoding &&
        !(await encode(old.text, old.format, path)).equals(old.bytes)
      ) {
        throw new ToolError(`Saving ${path} as ${old.format.encoding} would change bytes outside the edit.`, {
          hint: 'Nothing was changed. Check the "encoding" argument; for GBK, try both gbk and gb18030.',
          code: 'encoding',
        });
      }
      const { text, count } = await replaceText(old.text, { ...args, path });
      if (text === old.text) return `Nothing to change in ${path}: newText is the same as oldText.`;
      const bytes = await encode(text, old.format, path);
      const details = await unifiedDiff(path, old.text, text);
      const places = `${count} ${count === 1 ? 'place' : 'places'} in ${path}`;
      if (args.dryRun) return `Dry run: this would change ${places}. Nothing was written.\n${details}`;
      return { ...(await writing(place, bytes, `Changed ${places}.`)), details };
    },
  };
}

export async function planMove(
  { project }: Desk,
  args: { source: string; destination: string },
): Promise<Plan> {
  const [from, place] = await Promise.all([
    project.check(args.source, 'replace'),
    project.check(args.destination, 'replace'),
  ]);
  if (!from.stats) throw await missing(from);
  // Where letter case does not count, the new spelling finds the old file.
  const isRespelling =
    place.stats?.ino === from.stats.ino && place.path !== from.path && fold(place.path) === fold(from.path);
  if (place.stats && !isRespelling) {
    throw new ToolError(`${place.path} already exists.`, {
      hint: 'Nothing was moved. Give the whole new path, with the name; to replace a file, delete it first.',
      code: 'exists',
    });
  }
  if (!isRespelling && inside(from.real, place.real) !== undefined) {
    throw new ToolError(`${from.path} cannot be moved into itself.`, { hint: 'Choose a place outside it.' });
  }
  return {
    place,
    from,
    prepare: async () => ({
      after: await fingerprint(from.real),
      apply: () => rename(from.real, place.real),
      summary: `Moved ${from.path} to ${place.path}.`,
    }),
  };
}

export async function planDelete(
  { project, journal }: Desk,
  args: { path: string; recursive: boolean },
): Promise<Plan> {
  const place = await project.check(args.path, 'replace');
  if (!place.stats) throw await missing(place);
  if (place.path === '.')
    throw new ToolError('The workspace root cannot be deleted.', { hint: 'Name what is in it.' });
  if (!place.stats.isDirectory() && !place.stats.isSymbolicLink()) await assertFile(place);
  if (place.stats.isDirectory() && !args.recursive && (await readdir(place.real)).length > 0) {
    throw new ToolError(`${place.path} is a folder that is not empty.`, {
      hint: 'To delete it with all that is in it, pass recursive.',
    });
  }
  const step: Step = {
    after: NOTHING,
    apply: (entry) => (entry ? journal.takeIn(entry, place) : rm(place.real, { recursive: true })),
    summary: `Deleted ${place.path}.`,
  };
  return { place, prepare: async () => step };
}

async function writing(place: Place, bytes: Buffer, summary: string): Promise<Step> {
  const apply = (): Promise<void> =>
    replaceAtomically(place, (temp) => writeDurably(temp, bytes, place.stats));
  const links = (place.stats?.nlink ?? 1) > 1 ? ' Its other hard links keep the old content.' : '';
  return { after: await fingerprintOfBytes(bytes), apply, summary: summary + links };
}

/** Renaming over a file would get round its being read-only. */
async function assertWritable(place: Place): Promise<void> {
  await assertFile(place);
  if ((place.stats?.mode ?? 0) & 0o222) return;
  throw new ToolError(`${place.path} is read-only.`, { hint: 'Ask the user whether to make it writable.' });
}

/** Of a file too large to edit, only the start: enough to tell its encoding and its line endings. */
function readText(
  place: Place,
  encoding: string | undefined,
): Promise<{ bytes: Buffer; format: Format; text: string; isWhole: boolean }> {
  return withFile(place, async (file, size) => {
    const isWhole = size <= MAX_EDIT_BYTES;
    const bytes = await bytesAt(file, 0, isWhole ? size : MiB);
    const format = formatOf(bytes, encoding);
    if (!format) throw notText(place.path);
    return { bytes, format, isWhole, text: await decode(bytes, format, place.path, isWhole) };
  });
}
