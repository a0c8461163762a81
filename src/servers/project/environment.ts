import { access, constants } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import { nameMatcher } from '../../core/names.ts';
import type { Project } from './project.ts';
import { holds, realPathOf } from './real-path.ts';

/** Variables that say where a toolchain is, or files that it reads. */
export const TOOLCHAIN_VARIABLES = `SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NVM_DIR VOLTA_HOME PNPM_HOME
  VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONPATH JAVA_HOME ANDROID_HOME GOROOT CARGO_HOME RUSTUP_HOME DOTNET_ROOT
  DEVELOPER_DIR SDKROOT GIT_CONFIG_SYSTEM`;

/** What programs need to find their way. A list of secrets to leave out could never be complete. */
const isHarmless = nameMatcher(
  `PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ CI TMPDIR TEMP TMP XDG_CONFIG_HOME XDG_DATA_HOME
  ${TOOLCHAIN_VARIABLES} GOPATH
  EMAIL GIT_AUTHOR_* GIT_COMMITTER_* GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GIT_CEILING_DIRECTORIES
  SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA
  PROGRAMDATA PROGRAMFILES* PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS`.split(/\s+/),
);

/** The environment of a program that the project may control. */
export function commandEnvironment({ settings, host }: Project): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (isHarmless(name.toUpperCase())) env[process.platform === 'win32' ? name.toUpperCase() : name] = value;
  }
  for (const name of settings.passEnv ?? []) env[name] = (host.env ?? process.env)[name];
  return env;
}

/** PATH without the folders that the project controls, such as the node_modules/.bin that npx adds. */
export async function trustedPath(root: string): Promise<string> {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const real = await Promise.all(folders.map((folder) => realPathOf(folder).catch(() => root)));
  return folders
    .filter((folder, at) => !holds(root, folder) && !holds(root, real[at] ?? root))
    .join(delimiter);
}

/** Windows would look in the current folder first, which is the project's. */
export async function findProgram(name: string, path: string): Promise<string | undefined> {
  for (const folder of path.split(delimiter).filter(Boolean)) {
    const file = join(folder, process.platform === 'win32' ? `${name}.exe` : name);
    if (await isExecutable(file)) return file;
  }
  return undefined;
}

export function isExecutable(file: string): Promise<boolean> {
  return access(file, constants.X_OK).then(
    () => true,
    () => false,
  );
}

/** Quotes an argument for a POSIX shell. */
export function quote(argument: string): string {
  return `'${argument.replaceAll("'", "'\\''")}'`;
}
