import type { Project } from './project.ts';
import type { Sandbox } from './sandbox/sandbox.ts';

/** A sandbox that is loaded when the first command needs it. */
export function lazySandbox(project: Project): { open(): Promise<Sandbox>; close(): Promise<void> } {
  let sandbox: Promise<Sandbox> | undefined;
  return {
    open() {
      sandbox ??= import('./sandbox/sandbox.ts').then((loaded) => new loaded.Sandbox(project));
      return sandbox;
    },
    close: async () => (await sandbox)?.close(),
  };
}
