import { resolve } from 'node:path';
import { ToolError } from '../../core/errors.ts';
import { assertAllowed, type Project } from '../project/project.ts';
import { inside, realPathOf } from '../project/real-path.ts';
import { knownSecrets } from '../project/sandbox/history.ts';
import { forEachInSlices } from '../project/slices.ts';
import { Git, gitError, NUL } from './runner.ts';

interface ChangedFile {
  /** Two for a rename. */
  names: string[];
  /** The id of its new content. */
  blob: string;
  /** Either side has a protected file's content. */
  isSecret: boolean;
}

/** The repository that the root is in, for one call. */
export class Repository extends Git {
  /** The top of the work tree. */
  top = '';
  /** The way from there to the root, with a closing slash unless it is empty. */
  prefix = '';
  /** The git folder and, for a linked work tree, the one that it shares. */
  gitFolders: string[] = [];

  static async open(project: Project, signal: AbortSignal): Promise<Repository> {
    const repository = new Repository(project, signal);
    await repository.findProgram();
    await Promise.all([repository.#locate(), repository.readSettings()]);
    return repository;
  }

  /** The id of the commit that a name stands for, if any. A blob or a tree would get round the path check. */
  async find(ref: string): Promise<string | undefined> {
    if (/^[-^]|[\0\n]/.test(ref)) return undefined;
    const [id] = await this.list(['rev-parse', '--verify', '--quiet', `${ref}^{commit}`], {
      okCodes: [0, 1, 128],
    });
    return id && /^[0-9a-f]+$/.test(id) ? id : undefined;
  }

  async commit(ref: string): Promise<string> {
    const id = await this.find(ref);
    if (id) return id;
    throw new ToolError(
      ref === 'HEAD' ? 'There are no commits yet.' : `${JSON.stringify(ref)} is not a commit, branch or tag.`,
      {
        hint: 'See what there is with git_log or git_branches.',
        code: 'not_found',
      },
    );
  }

  /** A commit, or a range such as `main..HEAD`, by ids. */
  async range(ref: string): Promise<string> {
    const [, from, dots, to] = /^(.*?)(\.{2,3})(.*)$/.exec(ref) ?? [];
    if (!dots) return this.commit(ref);
    return (await Promise.all([this.commit(from || 'HEAD'), this.commit(to || 'HEAD')])).join(dots);
  }

  /** A checked path, which git can read neither as an option nor as pathspec magic. */
  async pathspec(path: string): Promise<string> {
    return `./${(await this.project.check(path, 'name')).path}`;
  }

  /** A path from the top of the work tree, as seen from the root; `undefined` when it is outside. */
  fromTop(path: string): string | undefined {
    return path.startsWith(this.prefix) ? path.slice(this.prefix.length) : undefined;
  }

  /** Each file that `git diff` compares. */
  async changedFiles(diff: string[], rest: string[]): Promise<ChangedFile[]> {
    const [fields, secrets] = await Promise.all([
      this.list([...diff, '--raw', '--no-abbrev', '-z', ...rest], NUL),
      this.knownSecrets(),
    ]);
    const files: ChangedFile[] = [];
    let namesToCome = 0;
    await forEachInSlices(fields, (field) => {
      if (namesToCome-- > 0) return void files.at(-1)?.names.push(field);
      const [, , before = '', after = '', status = ''] = field.split(' ');
      files.push({ names: [], blob: after, isSecret: secrets.has(before) || secrets.has(after) });
      namesToCome = /^[RC]/.test(status) ? 2 : 1;
    });
    return files;
  }

  /** Refuses what is not a file in this commit, or is protected there. */
  async assertShown(commit: string, path: string): Promise<void> {
    // What is a harmless folder today, such as a Python environment named .env, may once have been a file.
    assertAllowed(path, this.rules(path, 'file'), 'read');
    const [entry = ''] = await this.list(['ls-tree', '--full-name', commit, '--', `./${path}`]);
    const [, type, id = ''] = entry.split(/\s/);
    if ((await this.knownSecrets()).has(id)) assertAllowed(path, 'secret', 'read');
    if (type === 'blob') return;
    throw new ToolError(`${path} is not a file in that commit.`, {
      hint: 'git_show with stat lists what a commit changed.',
      code: 'not_found',
    });
  }

  knownSecrets(): Promise<Set<string>> {
    return knownSecrets(this.project, this.gitFolders[0] as string);
  }

  /** What a first commit is compared with. */
  async emptyTree(): Promise<string> {
    return (await this.list(['hash-object', '-t', 'tree', '--stdin'])).join('');
  }

  async #locate(): Promise<void> {
    const asked = ['--show-toplevel', '--absolute-git-dir', '--git-common-dir'];
    const printed = await this.list(['rev-parse', ...asked]);
    const [top = '', ...folders] = await Promise.all(
      printed.map((path) => realPathOf(resolve(this.project.root, path))),
    );
    const way = inside(top, this.project.root);
    if (way === undefined) throw gitError('not a git repository');
    this.top = top;
    this.prefix = way && `${way}/`;
    this.gitFolders = [...new Set(folders)];
  }
}
