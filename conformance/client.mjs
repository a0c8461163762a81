// The client suite, with remote() as the client.
import { fromRoot } from '../scripts/lib/project.mjs';
import { REVISIONS, runSuite } from './suite.mjs';

// The suite starts every scenario at once, which on a small machine takes longer than its default timeout.
const command = `"${process.execPath}" "${fromRoot('conformance/client-scenario.mjs')}"`;
for (const revision of REVISIONS)
  await runSuite('client', 'client', revision, ['--command', command, '--timeout', '300000']);
