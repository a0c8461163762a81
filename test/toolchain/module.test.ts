import { describe, expect, it } from 'vitest';
import { runCli } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';

const GREETER = `
import { server, tool } from 'mcpwright';
import { guards } from 'mcpwright/guards';
import { z } from 'zod';
const run = ({ name }) => typeof guards + ' ' + name + (z.own ?? '');
const input = z.object({ name: z.string() });
export default server({ name: 'greeter', tools: { greet: tool({ description: 'Greet.', effect: 'read', input, run }) } });
`;

describe('a lone module', () => {
  it.each(['a.ts', 'a.js', '我的 server.mjs'])('%s runs with nothing installed', async (name) => {
    const cwd = tempFolder({ [name]: `\ufeff${GREETER.replaceAll('\n', '\r\n')}` });
    const ran = await runCli(['call', 'greet', 'name=Li', '--on', name], { cwd });
    expect(ran).toEqual({ code: 0, stdout: 'function Li\n', stderr: '' });
  });

  it("uses its project's own zod where there is one", async () => {
    const cwd = tempFolder({
      'a.ts': GREETER.replace('z.object({ name: z.string() })', 'undefined'),
      'node_modules/zod/package.json': '{ "name": "zod" }',
      'node_modules/zod/index.js': 'exports.z = { own: "!" };',
    });
    expect((await runCli(['call', 'greet', '--on', 'a.ts'], { cwd })).stdout).toBe('function undefined!\n');
  });

  it.each([
    ['a.ts', "import './b.ts';", /b\.ts:2:12: This does not compile/],
    ['a.mjs', '\nconst a = {;', /a\.mjs:2:12: This does not compile/],
    [
      'a.ts',
      "\nimport pad from 'left-pad';\npad();",
      /a\.ts:2:17: Cannot find "left-pad".\nRun "npm install left-pad"/,
    ],
    ['a.ts', GREETER.replace('export default', 'export const mine ='), /export default mine;/],
    ['a.ts', GREETER.replace("'greeter'", "''"), /a\.ts:7: A server needs a name/],
    ['a.ts', 'type A = 1;\nthrow new Error("no database");', /a\.ts:2: .*no database/],
  ])('that is broken says where (%#)', async (name, source, message) => {
    const cwd = tempFolder({ [name]: source, 'b.ts': '\nconst a = {;' });
    const { code, stderr } = await runCli(['list', name], { cwd });
    expect(code).toBe(2);
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/\n\s+at /);
  });
});
