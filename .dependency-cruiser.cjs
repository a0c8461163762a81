// The import rules of docs/architecture.md: each folder, and the folders that it may use.
const inner = ['core', 'author', 'store', 'guards', 'jobs', 'gateway', 'wire', 'servers', 'agent'];
const layers = {
  core: [],
  author: ['core'],
  store: ['core'],
  guards: ['core', 'store'],
  jobs: ['core', 'store'],
  gateway: ['core'],
  wire: ['core'],
  servers: ['core', 'author', 'store'],
  agent: ['core'],
  toolchain: inner,
  console: [...inner, 'toolchain'],
  hosts: [...inner, 'toolchain'],
  doctor: [...inner, 'toolchain', 'hosts'],
  testing: [...inner, 'toolchain'],
};

module.exports = {
  forbidden: [
    ...Object.entries(layers).map(([folder, allowed]) => ({
      name: `${folder}-imports`,
      severity: 'error',
      from: { path: `^src/${folder}/` },
      to: { path: '^src/', pathNot: `^src/(${[folder, ...allowed].join('|')})/` },
    })),
    {
      name: 'only-wire-runs-the-sdk',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/wire/' },
      to: { path: '@modelcontextprotocol/', dependencyTypesNot: ['type-only'] },
    },
    {
      name: 'the-page-runs-in-a-browser',
      severity: 'error',
      from: { path: '^src/console/page/' },
      to: { pathNot: '^src/console/page/|node_modules/preact/', dependencyTypesNot: ['type-only'] },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: { path: '^src/' },
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
