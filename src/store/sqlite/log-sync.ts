import { type FileHandle, open } from 'node:fs/promises';

/**
 * Brings SQLite's write-ahead log to the disk, so that a commit outlasts a power cut. `synchronous = full` does
 * the same, but on the event loop, and once for each commit where these share one.
 */
export class LogSync {
  readonly #path: string;
  // SQLite locks the database and the -shm file but not this one, so closing it again releases no lock.
  #file: FileHandle | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** Resolves once all that has been committed so far is on the disk. */
  flush(): Promise<void> {
    if (!this.#next) {
      this.#next = this.#last.then(async () => {
        this.#next = undefined;
        this.#file ??= await open(this.#path, 'r+');
        await this.#file.datasync();
      });
      this.#last = this.#next.catch(() => {});
    }
    return this.#next;
  }

  async close(): Promise<void> {
    await this.#last;
    await this.#file?.close();
  }
}
