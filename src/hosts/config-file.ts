import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import writeAtomically from 'write-file-atomic';
import { UsageError } from '../core/errors.ts';
import { digest, isObject } from '../core/json.ts';
import { dataFolder } from '../core/paths.ts';
import type { Path } from '../toolchain/config/document.ts';
import { placeIn, readText } from '../toolchain/config/text.ts';
import { shortPath } from '../toolchain/paths.ts';
import type { Format } from './format.ts';
import { json } from './json.ts';
import type { Location } from './locations.ts';
import { toml } from './toml.ts';

const BOM = '\ufeff';

export function formatOf(file: string): Format {
  return file.endsWith('.toml') ? toml : json;
}

/** A list of servers in a file that may not exist yet. Changes stay in memory until it is saved. */
export class ConfigFile {
  readonly location: Location;
  readonly exists: boolean;
  readonly hasBom: boolean;
  readonly #format: Format;
  readonly #original: string;
  #text: string;
  #value: Record<string, unknown>;

  constructor(location: Location) {
    const { file, path } = location;
    this.location = location;
    this.#format = formatOf(file);
    this.exists = fs.existsSync(file);
    const text = this.exists ? readText(file, { keepBom: true, maxMiB: this.#format.maxMiB }) : '';
    this.hasBom = text.startsWith(BOM);
    this.#original = this.#text = text.slice(Number(this.hasBom));
    this.#format.check(file, this.#text, path.at(-1) as string);
    this.#value = this.#format.parse(this.#text);
    if (!isObject(this.valueAt(path) ?? {})) {
      throw this.error(
        path,
        `"${path.at(-1)}" must hold the servers by name.`,
        'Write it in { }, not in [ ].',
      );
    }
  }

  get text(): string {
    return this.#text;
  }

  get servers(): Record<string, unknown> {
    return (this.valueAt(this.location.path) ?? {}) as Record<string, unknown>;
  }

  valueAt(path: Path): unknown {
    return memberAt(this.#value, path);
  }

  placeOf(path: Path): string {
    const offset = path.length > 0 ? this.#format.offsetOf(this.#text, path) : 0;
    return offset === undefined
      ? this.placeOf(path.slice(0, -1))
      : placeIn(this.location.file, this.#text, offset);
  }

  error(path: Path, message: string, hint?: string): UsageError {
    return new UsageError(`${this.placeOf(path)}: ${message}`, { hint });
  }

  /** Sets a server, or one key of it; `undefined` removes it. The result is read back before it is taken. */
  set(steps: [name: string, key?: string], value: unknown): void {
    const path = [...this.location.path, ...(steps as string[])];
    if (digest(this.valueAt(path)) === digest(value)) return;
    const format = this.#format;
    const text = value === undefined ? format.remove(this.#text, path) : format.set(this.#text, path, value);
    const changed = readBack(format, text, this.#value, path);
    if (!changed || digest(memberAt(changed, path)) !== digest(value)) {
      const hint = 'Edit it by hand; "mcpwright install --print" gives an entry to paste.';
      throw this.error(
        path,
        'This cannot be changed safely as it is written, so the file was left alone.',
        hint,
      );
    }
    this.#text = text;
    this.#value = changed;
  }

  get isChanged(): boolean {
    return this.#text !== this.#original;
  }

  /** Writes the changes, if there are any, and gives the path of the backup. A private file may hold a secret. */
  save(isPrivate = this.location.scope === 'user'): string | undefined {
    if (!this.isChanged) return undefined;
    const backup = this.exists ? this.#backUp() : undefined;
    writeThroughLinks(
      this.location.file,
      (this.hasBom ? BOM : '') + this.#text,
      isPrivate ? 0o600 : undefined,
    );
    return backup;
  }

  #backUp(): string {
    const { file, scope } = this.location;
    fs.accessSync(file, fs.constants.W_OK); // A rename would replace even a read-only file.
    if (readText(file) !== this.#original) {
      throw new UsageError(
        `${shortPath(file)} has just been changed by another program, and was left alone.`,
        {
          hint: 'Run the command again.',
        },
      );
    }
    // A backup within a project could be committed.
    const folder = scope === 'user' ? dirname(file) : join(dataFolder(), 'backups');
    const backup = join(folder, `${basename(file)}.${new Date().toISOString().replace(/[-:.Z]/g, '')}.bak`);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(backup, fs.readFileSync(file), { mode: 0o600, flag: 'wx' });
    return backup;
  }
}

/** Replaces a file at once. An existing one keeps its mode and owner, and a link stays a link. */
export function writeThroughLinks(file: string, text: string, newMode?: number): void {
  const isNew = !fs.statSync(file, { throwIfNoEntry: false });
  if (isNew && fs.lstatSync(file, { throwIfNoEntry: false })) {
    writeThroughLinks(resolve(fs.realpathSync(dirname(file)), fs.readlinkSync(file)), text, newMode);
    return;
  }
  fs.mkdirSync(dirname(file), { recursive: true });
  writeAtomically.sync(file, text, isNew && newMode ? { mode: newMode } : {});
}

/** The value of an edited text, unless it does not parse or has changed anywhere but at `path`. */
function readBack(
  format: Format,
  text: string,
  old: object,
  path: string[],
): Record<string, unknown> | undefined {
  try {
    const value = format.parse(text);
    return isDeepStrictEqual(without(value, path), without(old, path)) ? value : undefined;
  } catch {
    return undefined;
  }
}

function memberAt(root: unknown, path: Path): unknown {
  return path.reduce(
    (value, step) => (isObject(value) && Object.hasOwn(value, step) ? value[step] : undefined),
    root,
  );
}

/** Everything but the member at `path`. What then holds nothing counts as absent. */
function without(value: unknown, [step, ...rest]: string[]): unknown {
  if (step === undefined || !isObject(value)) return undefined;
  const others = { ...value, [step]: without(memberAt(value, [step]), rest) };
  return Object.values(others).some((member) => member !== undefined) ? others : undefined;
}
