// The client suite, with remote() as the client.
import { fromRoot } from '../scripts/lib/project.mjs';
import { REVISIONS, runSuite } from './suite.mjs';

const command = `"${process.execPath}" "${fromRoot('conformance/client-scenario.mjs')}"`;
for (const revision of REVISIONS) await runSuite('client', 'client', revision, ['--command', command]);
