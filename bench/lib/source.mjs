import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { fromRoot } from '../../scripts/lib/project.mjs';

/** Loads parts that the package does not export. `contents` is a module, with paths from the project's root. */
export async function importSource(name, contents) {
  const outfile = fromRoot('dist', `bench-${name}.mjs`);
  const stdin = { contents, resolveDir: fromRoot('.') };
  await build({ stdin, outfile, bundle: true, packages: 'external', format: 'esm', platform: 'node' });
  return import(pathToFileURL(outfile).href);
}

/** Runs `work`, and gives its result, its CPU time and the longest that it held the event loop, in ms. */
export async function timed(work) {
  let last = performance.now();
  let stall = 0;
  const tick = () => {
    stall = Math.max(stall, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(tick, 1);
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  tick();
  clearInterval(timer);
  return { result, cpu: (user + system) / 1000, stall };
}
