// Where the pinned programs are, once `prepare('conformance')` has installed them.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

export const newNode = () =>
  join(
    dirname(require.resolve('node/package.json')),
    'bin',
    process.platform === 'win32' ? 'node.exe' : 'node',
  );
export const suiteFolder = () => dirname(require.resolve('@modelcontextprotocol/conformance/package.json'));
export const inspector = () =>
  require.resolve('@modelcontextprotocol/inspector/clients/launcher/build/index.js');
