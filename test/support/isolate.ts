import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

// No test touches the data or the keys of the person who runs it.
const home = mkdtempSync(join(tmpdir(), 'mcpwright-home-'));
process.env.MCPWRIGHT_HOME = home;
const SETTINGS =
  /^(MCPWRIGHT_(API_KEY|STORE|MODEL|LOG_.*)|(ANTHROPIC|OPENAI|DASHSCOPE|DEEPSEEK|OLLAMA)_(API_KEY|BASE_URL)|WORKSPACE|PORT|OPEN(WEATHER|_METEO)_API_KEY|(HTTPS?|NO|ALL)_PROXY)$/i;
for (const name of Object.keys(process.env)) if (SETTINGS.test(name)) delete process.env[name];
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
