// The official Inspector's command line against the built package, on each transport and in both eras.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, scratchFolder, startHttpServer } from '../scripts/lib/project.mjs';
import { runOnNewNode } from './suite.mjs';
import { inspector } from './tools.mjs';

const KEY = 'inspector-test-key';
const { url, stop } = await startHttpServer([CLI, 'serve', 'todo', '--http', '0'], {
  env: { MCPWRIGHT_API_KEY: KEY },
});

const home = scratchFolder();
const config = join(home, 'servers.json');
const headers = { Authorization: `Bearer ${KEY}` };
const mcpServers = {
  stdio: { command: process.execPath, args: [CLI, 'serve', 'todo'], env: { MCPWRIGHT_HOME: home } },
  http: { type: 'http', url, headers },
  sse: { type: 'sse', url: url.replace(/mcp$/, 'sse'), headers },
};
writeFileSync(config, JSON.stringify({ mcpServers }));

const pairings = [
  ['stdio', 'legacy'],
  ['stdio', 'modern'],
  ['http', 'legacy'],
  ['http', 'modern'],
  ['sse', 'legacy'],
];
let passed = 0;
for (const [name, era] of pairings) {
  const title = `Inspector ${name} ${era} 开会`;
  const requests = [
    ['tools/call', '--tool-name', 'create_todo', '--tool-arg', `title=${title}`],
    ['resources/read', '--uri', 'todos://all'],
    ['prompts/get', '--prompt-name', 'prioritize'],
  ];
  for (const request of requests) {
    const args = [
      '--cli',
      '--config',
      config,
      '--server',
      name,
      '--protocol-era',
      era,
      '--method',
      ...request,
    ];
    const { code, stdout, all } = await runOnNewNode([inspector(), ...args], {
      HOME: home,
      USERPROFILE: home,
    });
    if (code === 0 && stdout.includes(title)) passed++;
    else {
      console.log(`Failed: ${name}, ${era}, ${request[0]}\n${all}`);
      process.exitCode = 1;
    }
  }
}
console.log(`Inspector: ${passed}/${pairings.length * 3}`);
await stop();
