// The entries are the files that are run or loaded by path, so that no import leads to them.
export default {
  // The tests run the code in the docs.
  compilers: { md: (page) => page.match(/^import .*/gm)?.join('\n') ?? '' },
  workspaces: {
    '.': {
      entry: [
        'src/{index,guards/index,servers/index,testing/index,toolchain/agent}.ts',
        'src/cli/{main,commands/*}.ts',
        'src/console/page/page.tsx',
        'scripts/*.mjs',
        'scripts/install/user/*.ts',
        'docs/telemetry.md',
        'examples/**/*.{ts,mjs}',
        'test/**/*.mjs',
        'test/**/fixtures/**/*.ts',
      ],
      project: ['{src,scripts,test,examples}/**/*.{ts,tsx,mjs}'],
    },
    bench: { entry: ['{suites,servers}/*', 'lib/*probe.cjs'] },
    conformance: {
      entry: ['{server,gateway,client,inspector,client-scenario}.mjs'],
      // tools.mjs uses it, but knip counts no reference to a package of this name.
      ignoreDependencies: ['node'],
    },
  },
};
