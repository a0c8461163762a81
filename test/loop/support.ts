import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { connectClient } from '../support/clients.ts';

/** Saves as editors do: to another file, which then takes the name. */
export function save(folder: string, name: string, text: string) {
  writeFileSync(join(folder, 'draft.tmp'), text);
  renameSync(join(folder, 'draft.tmp'), join(folder, name));
}

/** Starts Node on `args` as a host would. */
export async function startAsHost(args: string[], { cwd, era = '2025' as '2025' | '2026', env = {} }) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    cwd,
    env: { ...(process.env as Record<string, string>), ...env },
    stderr: 'pipe',
  });
  const seen = { stderr: '', notices: [] as string[], errors: [] as Error[] };
  transport.stderr?.on('data', (chunk) => {
    seen.stderr += chunk;
  });
  const client = await connectClient(era, transport, {}, (each) => {
    each.onerror = (error) => seen.errors.push(error);
    for (const method of ['notifications/tools/list_changed', 'notifications/resources/updated'] as const) {
      each.setNotificationHandler(method, () => void seen.notices.push(method));
    }
  });
  const call = async (name: string, given = {}) => {
    const { content } = await client.callTool({ name, arguments: given });
    return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  };
  return { client, seen, call };
}

/** A module with one tool, `say`, that returns `expression`. */
export const saying = (
  expression: string,
  imports = '',
  more = '',
) => `import { server, tool } from 'mcpwright';
${imports}
const say = tool({ description: 'Say it.', effect: 'read', run: async () => ${expression} });
export default server({ name: 'talk', tools: { say${more} } });
`;
