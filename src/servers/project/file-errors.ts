import { ToolError } from '../../core/errors.ts';

const DENIED = ['The system denies access to it.', 'Ask the user to check its permissions.'];
const BLOCKED = ['A part of the path is a file, not a folder.', 'Check the path with list_directory.'];
const FULL = ['The disk is full.', 'Ask the user to free some space.'];
const PROBLEMS: Record<string, string[] | undefined> = {
  EACCES: DENIED,
  EPERM: DENIED,
  ENOTDIR: BLOCKED,
  EEXIST: BLOCKED,
  ENOSPC: FULL,
  EDQUOT: FULL,
  ENOENT: ['It was removed while the call ran.', 'Look again with list_directory.'],
  EROFS: ['The file system is read-only.', 'Tell the user.'],
  EBUSY: ['Another program has it open.', 'Ask the user to close it, and try again.'],
  ELOOP: ['Its links form a loop.', 'Delete the link, or use another path.'],
  ENAMETOOLONG: ['The name is too long for the file system.', 'Use a shorter one.'],
  EXDEV: ['The two places are on different disks.', 'Move it with run_command.'],
};

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Turns the system's refusals, which name absolute paths, into errors that a model can act on. */
export async function explainingFileErrors<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const [problem, hint] = PROBLEMS[codeOf(cause) ?? ''] ?? [];
    if (!problem) throw cause;
    throw new ToolError(`The path cannot be used. ${problem}`, { hint, cause, code: 'file_error' });
  }
}
