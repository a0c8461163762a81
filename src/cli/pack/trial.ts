import { join } from 'node:path';
import type { Prompt, Tool } from '@modelcontextprotocol/server';
import { listAll } from '../../core/calls.ts';
import { messageOf, ToolError } from '../../core/errors.ts';
import type { ServerInfo } from '../../core/service.ts';
import { remote } from '../../wire/remote/index.ts';
import { ENTRY_FILE } from './bundle.ts';
import { type Files, writeFiles } from './files.ts';

export interface Offer {
  info: ServerInfo;
  tools: Tool[];
  prompts: Prompt[];
}

/** Starts a bundle in an empty folder, far from the project and its node_modules, and asks what it offers. */
export async function tryBundle(
  files: Files,
  scratch: string,
  values: Record<string, string>,
): Promise<Omit<Offer, 'info'>> {
  const cwd = join(scratch, 'trial');
  writeFiles(join(cwd, 'server'), files);
  const env = { ...values, MCPWRIGHT_HOME: join(scratch, 'home') };
  const target = { command: process.execPath, args: [join(cwd, 'server', ENTRY_FILE)], cwd, env };
  const server = remote(target, { name: 'packed', cache: false });
  try {
    const tools = await listAll(server, 'tools/list');
    return { tools, prompts: await listAll(server, 'prompts/list') };
  } catch (cause) {
    const reason = messageOf(cause).replace(/^.*? could not be reached: |\s*Check its command.*$/gs, '');
    throw new ToolError(`The bundle does not start outside the project, so nothing was written: ${reason}`, {
      hint: "Name a file that it reads as new URL('./file', import.meta.url), and a package that reads its own files with --external.",
      cause,
    });
  } finally {
    await server.close();
  }
}
