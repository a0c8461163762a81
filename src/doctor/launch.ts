import { existsSync, statSync } from 'node:fs';
import { isAbsolute, join, parse, resolve } from 'node:path';
import { desktopPath } from '../hosts/environment.ts';
import type { Host } from '../hosts/hosts.ts';
import { findProgram, shellPath } from '../hosts/launcher.ts';
import { isFile, resolvePath } from '../toolchain/paths.ts';
import { error, type Finding, warning } from './finding.ts';

const INTERPRETER = /^(node|tsx|ts-node|bun|deno|python[\d.]*|py|java|ruby|php|bash|sh)$/i;
const SCRIPT = /^[^-].*\.([cm]?[jt]s|py|jar|rb|php|sh)$/i;
const PATH_LIKE = /^(\.{1,2}|~)([\\/]|$)/;

/** A program as it is about to be started. */
export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  host: Host | undefined;
  /** The host chooses the working folder, and not the entry or the project. */
  hasLooseFolder: boolean;
  /** Where the writer of a relative path may have thought that it starts. */
  likelyFolders: string[];
}

export function scriptOf({ command, args }: Launch): string | undefined {
  const isInterpreter =
    INTERPRETER.test(parse(command).name) ||
    /^(tsx|ts-node)$/.test(args.find((word) => word[0] !== '-') ?? '');
  // With these, the rest is code, a module or a package.
  if (!isInterpreter || args.some((word) => /^(-[cemp]|--eval|--cwd|x)$/.test(word))) return undefined;
  return args.find(
    (word, index) =>
      SCRIPT.test(word) &&
      !/^\w\w+:/.test(word) &&
      !/^(-r|--require|--import|--loader)$/.test(args[index - 1] ?? ''),
  );
}

/** The faults that show without starting anything. */
export function checkLaunch(launch: Launch): Finding[] {
  if (!existsSync(launch.cwd) || !statSync(launch.cwd).isDirectory())
    return [error('missing-path', `Its working folder ${launch.cwd} does not exist.`, 'Correct "cwd".')];
  const script = scriptOf(launch);
  const others = launch.args.filter((word) => word !== script && PATH_LIKE.test(word));
  return [
    checkCommand(launch),
    script && checkPath(script, launch),
    ...others.map((word) => launch.hasLooseFolder && word.startsWith('.') && looseWarning(word, launch)),
  ].filter((finding) => typeof finding === 'object');
}

/** Arguments that look like paths and lead nowhere. They explain a failure, but may be harmless otherwise. */
export function missingArguments({ command, args, cwd }: Launch): Finding[] {
  if (/^(docker|podman|ssh|wsl|cmd)$/i.test(parse(command).name)) return [];
  return args
    .filter((word) => (isAbsolute(word) || PATH_LIKE.test(word)) && !existsSync(resolvePath(cwd, word)))
    .map((word) =>
      warning(
        'missing-path',
        `Its argument ${word} names nothing that exists.`,
        'Correct the path, or create it.',
      ),
    );
}

function checkCommand(launch: Launch): Finding | undefined {
  const { command, env, cwd, host } = launch;
  const found = findProgram(command, env.PATH ?? '', cwd);
  const isPath = /[\\/]/.test(command);
  if (found && isPath) return checkPath(command, launch);
  if (found) {
    if (host?.kind !== 'editor' || env.PATH !== shellPath() || findProgram(command, desktopPath(), cwd))
      return undefined;
    const problem = `"${command}" is only on the PATH of your shell, which ${host.title} may lack when started from the dock.`;
    return warning('not-on-path', problem, `Write the full path as the command: ${found}`);
  }
  if (
    /\s/.test(command) &&
    !isFile(resolve(cwd, command)) &&
    findProgram(command.split(/\s/)[0] ?? '', shellPath(), cwd)
  ) {
    const problem = `The command "${command}" was not found: it has arguments in it, and no shell splits them.`;
    return error('command-not-found', problem, 'Give only the program as "command", and the rest as "args".');
  }
  if (isPath && isFile(resolve(cwd, command)))
    return error(
      'command-not-found',
      `${command} is not executable.`,
      'Run chmod +x on it, or give its interpreter as the command.',
    );
  if (isPath)
    return (
      checkPath(command, launch) ??
      error('command-not-found', `${command} is not a program.`, 'Name the file to run.')
    );
  const inShell = findProgram(command, shellPath(), cwd);
  if (!inShell)
    return error(
      'command-not-found',
      `The command "${command}" was not found.`,
      'Install it, or give its full path.',
    );
  const problem = `"${command}" is on the PATH of your shell, but not on the one that ${host ? `${host.title} gives it` : 'it will get'}: ${env.PATH}`;
  return error('not-on-path', problem, `Write the full path as the command: ${inShell}`);
}

function checkPath(path: string, launch: Launch): Finding | undefined {
  const file = resolve(launch.cwd, path);
  if (existsSync(file))
    return launch.hasLooseFolder && !isAbsolute(path) ? looseWarning(path, launch) : undefined;
  const candidates = [launch.cwd, ...launch.likelyFolders].map((folder) => resolvePath(folder, path));
  const meant = candidates.find(existsSync);
  if (path.startsWith('~'))
    return error(
      'relative-path',
      `No shell is there to expand the ~ in ${path}.`,
      `Write the full path: ${candidates[0]}`,
    );
  if (meant || (launch.hasLooseFolder && !isAbsolute(path))) {
    const problem = `${path} is a relative path, and the server starts in ${launch.cwd}, where there is no such file.`;
    return error('relative-path', problem, `Write the full path${meant ? `: ${meant}` : '.'}`);
  }
  return unbuilt(file) ?? error('missing-path', `There is no file ${file}.`, 'Correct the path.');
}

/** For a missing file that a build would make. */
export function unbuilt(file: string): Finding | undefined {
  const project = /^(.*)[\\/](?:dist|build|out|lib)[\\/]/.exec(file)?.[1];
  if (!project || !['package.json', 'tsconfig.json', 'src'].some((name) => existsSync(join(project, name))))
    return undefined;
  const install = existsSync(join(project, 'node_modules')) ? '' : '"npm install" and ';
  return error(
    'not-built',
    `There is no file ${file}: the project has not been built.`,
    `Run ${install}"npm run build" in ${project}.`,
  );
}

function looseWarning(path: string, { host, cwd }: Launch): Finding {
  const problem = `${path} is a relative path, and ${host?.title} chooses the folder that it starts from (here ${cwd}).`;
  return warning('relative-path', problem, 'Write the full path.');
}
