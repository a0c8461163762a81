import { realpath, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf, ToolError } from '../../../core/errors.ts';
import { digest } from '../../../core/json.ts';
import { Git } from '../../git/runner.ts';
import { codeOf } from '../file-errors.ts';
import type { Project } from '../project.ts';
import { inside, statsOf } from '../real-path.ts';
import { configuredPath } from '../settings.ts';
import { configText, gitConfigs, harmlessSettings } from './git-folder.ts';
import { type CleanHistory, cleanHistory } from './history.ts';
import type { Reach } from './reach.ts';
import { having, type Survey } from './survey.ts';

interface Scene {
  reach: Reach;
  scratch: string;
  survey: Survey;
  /** Those that the command may write. */
  gitFolders: readonly string[];
  needsSecrets?: boolean | undefined;
}

interface GitView {
  configs: string[];
  readable: string[];
  hiddenObjects: string[];
  /** What is mounted in the place of what. Linux only. */
  swaps: [source: string, target: string][];
  env: Record<string, string>;
  notes: string[];
}

/** What lets git work in the sandbox without showing a login, or its copies of protected files. */
export async function gitView(project: Project, scene: Scene, signal: AbortSignal): Promise<GitView> {
  const { reach, survey, gitFolders, needsSecrets } = scene;
  const own = gitFolders.length > 0 ? gitFolders : reach.repository;
  const repositories = new Set([...having(survey, 'git'), ...own]);
  const configs = [...new Set((await Promise.all([...repositories].map(gitConfigs))).flat())];
  const view: GitView = {
    configs,
    hiddenObjects: [],
    swaps: [],
    notes: [],
    ...(await userConfig(project, scene, signal)),
  };

  const secrets = having(survey, 'secret');
  const alternates: string[] = [];
  for (const folder of new Set(configs.map(dirname))) {
    const [objects, isWritable] = [join(folder, 'objects'), gitFolders.includes(folder)];
    const packs = join(objects, 'pack');
    if (!(await statsOf(objects)) || (isWritable && needsSecrets)) continue;
    // A linked work tree has an index of its own.
    const gitFolder = (own.includes(folder) && own[0]) || folder;
    let history: CleanHistory | undefined;
    try {
      if ((await realpath(packs)) !== packs) throw new Error('its packs are behind a link');
      history = await cleanHistory(project, { gitFolder, objects, secrets }, signal);
    } catch (error) {
      // A commit would put its objects in the empty folder that stands in, and lose them.
      const problem = `The history in ${inside(project.root, folder) ?? folder} could not be cleared of protected files: ${messageOf(error)}`;
      if (isWritable) throw new ToolError(problem, { hint: 'Nothing was run. Tell the user.', cause: error });
      view.notes.push(`${problem}. So it was hidden from the command.`);
      view.hiddenObjects.push(objects);
    }
    if (!history) continue;
    view.hiddenObjects.push(...history.looseSecrets);
    if (process.platform === 'linux') {
      view.swaps.push([join(history.objects, 'pack'), packs]);
      if (history.index && !isWritable) view.swaps.push([history.index, join(gitFolder, 'index')]);
    } else {
      view.hiddenObjects.push(...history.realPacks);
      alternates.push(history.objects);
    }
  }
  if (alternates.length > 0) {
    view.readable.push(...alternates);
    view.env.GIT_ALTERNATE_OBJECT_DIRECTORIES = alternates.map((path) => JSON.stringify(path)).join(':');
  }
  return view;
}

/** The user's own git config is out of sight and may hold logins, so git gets a copy without them. */
async function userConfig(
  project: Project,
  { scratch }: Scene,
  signal: AbortSignal,
): Promise<Pick<GitView, 'env' | 'readable'>> {
  const settings = harmlessSettings(
    (await Git.at(project, signal).catch(() => undefined))?.userSettings ?? [],
  );
  const text = configText(settings);
  const file = join(scratch, `gitconfig-${digest(text).slice(0, 16)}`);
  await writeFile(file, text, { flag: 'wx' }).catch((error) => {
    if (codeOf(error) !== 'EEXIST') throw error;
  });
  const usual = join(process.env.XDG_CONFIG_HOME ?? join(homedir(), '.config'), 'git');
  const lists = [
    ...['ignore', 'attributes'].map((name) => join(usual, name)),
    ...settings
      .filter(([key, value]) => /^core\.(?:excludes|attributes)file$/.test(key) && /^[~/]/.test(value))
      .map(([, value]) => configuredPath(value)),
  ].filter((path) => inside(project.root, path) === undefined);
  const real = await Promise.all(lists.map((path) => realpath(path).catch(() => path)));
  return { env: { GIT_CONFIG_GLOBAL: file }, readable: [...lists, ...real] };
}
