import { resolve } from 'node:path';

/** This process's stores and logs, as absolute paths. No tool may touch them, wherever they are. */
export const ownFiles = new Set<string>();

export function claimFiles(...paths: string[]): void {
  for (const path of paths) ownFiles.add(resolve(path));
}
