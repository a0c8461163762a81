import { CLI, startHttpServer } from '../scripts/lib/project.mjs';
import { FIXTURE, REVISIONS, runSuite } from './suite.mjs';

const { url, stop } = await startHttpServer([CLI, 'serve', FIXTURE, '--http', '0', '--no-auth']);
for (const revision of REVISIONS) await runSuite('server', 'server', revision, ['--url', url], 'tasks-');
await stop();
