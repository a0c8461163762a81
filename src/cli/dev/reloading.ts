import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listAll } from '../../core/calls.ts';
import { messageOf } from '../../core/errors.ts';
import type { Service } from '../../core/service.ts';
import { codeFilesOf } from '../../toolchain/code-files.ts';
import { projectFolderOf } from '../../toolchain/config/package.ts';
import type { Entry, Plan } from '../../toolchain/plan.ts';
import type { Runtime } from '../../toolchain/runtime.ts';
import { createService } from '../../toolchain/start.ts';
import { loadFresh } from './fresh-module.ts';
import { replaceable } from './replaceable.ts';

// Polling sees a save by rename, a symbolic link and a mounted volume alike, and holds no watcher.
const POLL_MS = 150;
/** An editor may empty a file before it writes it, and "save all" writes several. */
const SETTLE_MS = 40;
const LOAD_LIMIT_MS = 30_000;

type Stamps = Map<string, string>;

/** An entry's service, made again whenever one of its local files is saved. */
export async function createReloading(entry: Entry, plan: Plan, runtime: Runtime): Promise<Service> {
  const { source, name } = entry;
  const { log } = runtime;
  let files = filesOf(entry);
  if (files.size === 0) return createService(entry, plan, runtime);

  const create = (found: Set<string>): Promise<Service> =>
    source.kind === 'module' ? loadFresh(source.file, found) : createService(entry, plan, runtime);
  let seen = await stampsOf(files);
  const { service, replace } = replaceable(await create(files), log);
  const stop = new AbortController();
  let isBroken = false;

  async function reload(): Promise<void> {
    const found = filesOf(entry);
    try {
      const next = await whenReady(create(found), stop.signal);
      replace(next);
      files = found;
      isBroken = false;
      log.info(`Reloaded ${name}.`);
    } catch (error) {
      files = new Set([...files, ...found]);
      isBroken = true;
      if (!stop.signal.aborted)
        log.error(`${messageOf(error)}\nThe last good version of ${name} is still serving.`);
    }
  }

  async function poll(): Promise<void> {
    // What mends an import may be a file that did not exist before.
    const added = isBroken ? [...filesOf(entry)].filter((file) => !files.has(file)) : [];
    const now = await stampsOf(files);
    const isSaved = [...now].some(([file, stamp]) => (seen.get(file) ?? stamp) !== stamp);
    seen = now;
    if (!isSaved && added.length === 0) return;
    await sleep(SETTLE_MS);
    seen = await stampsOf(new Set([...files, ...filesOf(entry)]));
    await reload();
  }

  const following = (async (): Promise<void> => {
    while (await sleep(POLL_MS, true, { signal: stop.signal, ref: false }).catch(() => false)) {
      // A file may vanish in the middle of a save; the next look finds it again.
      await poll().catch((error) => log.debug('Looking for changes failed', { error }));
    }
  })();

  async function close(): Promise<void> {
    stop.abort();
    await following;
    await service.close();
  }
  return { ...service, close };
}

/** Beside the code: settings, and package.json, which changes when a missing package is installed. */
function filesOf(entry: Entry): Set<string> {
  const { source } = entry;
  const folder = source.kind === 'module' ? projectFolderOf(source.file) : undefined;
  const beside = folder ? ['.env', 'package.json'].map((name) => join(folder, name)) : [];
  return new Set([...(source.kind === 'module' ? [source.file] : []), ...codeFilesOf([entry]), ...beside]);
}

async function stampsOf(files: Set<string>): Promise<Stamps> {
  const stampOf = async (file: string): Promise<[string, string]> => {
    const stats = await stat(file).catch(() => undefined);
    return [file, `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`];
  };
  return new Map(await Promise.all([...files].map(stampOf)));
}

/** A new version, once it has answered. One that fails or hangs is closed, so that the next save gets its turn. */
async function whenReady(creating: Promise<Service>, stop: AbortSignal): Promise<Service> {
  const finished = new AbortController();
  const giveUp = (): void => finished.abort();
  stop.addEventListener('abort', giveUp);
  try {
    return await Promise.race([
      // A program starts on first use.
      creating.then((next) => listAll(next, 'tools/list').then(() => next)),
      sleep(LOAD_LIMIT_MS, undefined, { signal: finished.signal }).then(() => {
        throw new Error(`The new version was not ready after ${LOAD_LIMIT_MS / 1000} s.`);
      }),
    ]);
  } catch (error) {
    creating.then((next) => next.close()).catch(() => {});
    throw error;
  } finally {
    stop.removeEventListener('abort', giveUp);
    giveUp();
  }
}
