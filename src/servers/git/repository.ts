import { resolve } from 'node:path';
import { ToolError } from '../../core/errors.ts';
import type { Project } from '../project/project.ts';
import { inside, realPathOf } from '../project/real-path.ts';
import { Git, gitError } from './runner.ts';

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
