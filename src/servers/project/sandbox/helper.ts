import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';

export const LIBRARY = createRequire(import.meta.url).resolve('@anthropic-ai/sandbox-runtime');

/**
 * The sandbox library keeps one policy for a whole process, takes over its signals, does its file work
 * synchronously and puts placeholder files in its current folder. So it runs in a process of its own, which
 * turns commands into sandboxed ones, hosts the network proxy, and cleans up when its parent is gone.
 */
const SCRIPT = `
import { rmSync } from 'node:fs';
const [library, settings, scratch] = process.argv.slice(1);
const config = JSON.parse(settings);
const ready = import(library).then(async ({ SandboxManager: manager }) => {
  manager.updateConfig(config);
  if (config.network.allowedDomains.length > 0) await manager.initialize(config);
  return manager;
});
ready.catch(() => {});
const written = new Map();
let turn = Promise.resolve();
process.on('message', ({ id, command, filesystem, standIns }) => {
  turn = turn.then(async () => {
    const manager = await ready;
    const files = standIns.map(({ path }) => ({ path, mode: 'mask', injectHosts: [] }));
    const store = manager.getMaskedFileStore();
    const write = Object.getPrototypeOf(store).write.bind(store);
    // Left to itself, the library would fill a masked file with a random word.
    store.write = (key) => {
      const content = standIns.find(({ path }) => key.endsWith(path))?.content ?? '';
      if (!written.has(content)) written.set(content, write(content, content));
      return written.get(content);
    };
    const wrapped = await manager.wrapWithSandbox(command, undefined, { filesystem, credentials: { files } });
    process.send({ id, wrapped });
  }).catch((error) => process.connected && process.send({ id, problem: error.message }));
});
process.on('disconnect', async () => {
  await ready.then((manager) => manager.reset()).catch(() => {});
  rmSync(scratch, { recursive: true, force: true });
  process.exit();
});`;

export interface WrapRequest {
  command: string;
  filesystem: SandboxRuntimeConfig['filesystem'];
  /** Files that the command sees with other content. Linux only. */
  standIns: { path: string; content: string }[];
}

interface Reply {
  id: number;
  wrapped?: string;
  problem?: string;
}

export class SandboxHelper {
  readonly #child: ChildProcess;
  readonly #waiting = new Map<number, (reply: Omit<Reply, 'id'>) => void>();
  #lastId = 0;

  /** `scratch` is the helper's current folder, which it removes at its end. */
  constructor(config: SandboxRuntimeConfig, scratch: string, env: NodeJS.ProcessEnv) {
    const library = pathToFileURL(LIBRARY).href;
    const args = ['--input-type=module', '--eval', SCRIPT, library, JSON.stringify(config), scratch];
    this.#child = spawn(process.execPath, args, {
      cwd: scratch,
      // Some hosts run servers on their own Electron.
      env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      detached: true,
    });
    const failAll = (): void => {
      for (const settle of this.#waiting.values()) settle({ problem: 'its helper process stopped' });
    };
    this.#child.on('message', (reply: Reply) => this.#waiting.get(reply.id)?.(reply));
    this.#child.on('error', failAll).on('exit', failAll).unref();
  }

  get isRunning(): boolean {
    return this.#child.connected;
  }

  /** The shell command that runs `command` in the sandbox. */
  wrap(request: WrapRequest): Promise<string> {
    const id = ++this.#lastId;
    this.#child.channel?.ref();
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, ({ wrapped, problem }) => {
        this.#waiting.delete(id);
        if (this.#waiting.size === 0) this.#child.channel?.unref();
        if (wrapped === undefined) reject(new Error(problem));
        else resolve(wrapped);
      });
      this.#child.send({ id, ...request });
    });
  }

  close(): void {
    if (this.isRunning) this.#child.disconnect();
  }
}
