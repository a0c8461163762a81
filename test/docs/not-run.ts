/**
 * The commands and blocks of the docs that are not run, by page and first words, with the reason. Their
 * mcpwright options, npm scripts and files are still checked. Anything else must run, or the test fails.
 */
export const NOT_RUN: [pages: RegExp, start: RegExp, reason: string][] = [
  [
    /./,
    /^npm (ci|run build|run lint|run types)$/,
    'A step of .ci/run, which would rebuild the code under test',
  ],
  [/^(README|CONTRIBUTING)/, /^(npm test|\.ci\/run)/, 'It would run this test'],
  [/^README/, /^npm link/, 'It changes the global folder, and older npm rebuilds the code under test'],
  [/^README/, /^npm install /, 'It needs the registry; .ci/run installs the package both ways'],
  [/authoring/, /^npm run release$/, 'It needs the built types; .ci/run releases a new project'],
  [/console/, /^mcpwright console( --config \S+)?$/, 'It opens a browser; test/console drives the page'],
  [/gateway/, /^mcpwright login /, 'It needs a sign-in in a browser; test/remote scripts one'],
  [/telemetry/, /^npm install /, 'It needs the registry; the same packages are dev dependencies here'],
  [/weather/, /^node scripts\/weather-live/, 'It asks the real services'],
  [/architecture|jobs/, /^\w+ ─ /, 'It is a diagram'],
  [/deploy/, /^pm2 /, 'It needs PM2'],
  [/deploy/, /^\[Unit\]/, 'It needs systemd'],
  [
    /deploy/,
    /^upstream /,
    'It needs certificates and hosts; faults:replicas runs the proxy.conf that it includes',
  ],
];

export const excuseFor = (page: string, text: string) =>
  NOT_RUN.find(([pages, start]) => pages.test(page) && start.test(text));
