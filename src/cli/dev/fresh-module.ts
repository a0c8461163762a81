import { createRequire } from 'node:module';
import { join, resolve, sep } from 'node:path';
import type { ModuleCache } from 'jiti';
import { ownFolder } from '../../core/own-package.ts';
import type { Service } from '../../core/service.ts';
import { readText } from '../../toolchain/config/text.ts';
import { compilerFor, loadModule } from '../../toolchain/module.ts';

const PLAIN_JAVASCRIPT = /\.[cm]?js$/;
const MODULE_SYNTAX = /^\s*(?:import\s*[\w{*'"]|export\b)/m;
const { cache: nodeCache } = createRequire(import.meta.url);

/**
 * Loads a module with new copies of all the user's files that it imports, and adds each to `files`. None goes
 * through Node's own loader, which could neither run it again nor ever let go of it.
 */
export function loadFresh(entry: string, files: Set<string>): Promise<Service> {
  for (const file of files) if (file.endsWith('.json')) delete nodeCache[file];

  return loadModule(entry, async () => {
    const compiler = await compilerFor(entry, { moduleCache: false });
    function run(filename: string): unknown {
      const source = readText(filename);
      // CommonJS is run at once, since `require` cannot wait.
      const async = filename === entry || MODULE_SYNTAX.test(source);
      return compiler.evalModule(source, { filename, async, cache, forceTranspile: true });
    }
    // The compiler looks here before it loads any file. It would hand plain JavaScript to Node.
    const cache: ModuleCache = new Proxy<ModuleCache>(
      {},
      {
        get(loaded, path: string) {
          if (loaded[path] || !isUsersFile(resolve(path))) return loaded[path];
          files.add(resolve(path));
          return PLAIN_JAVASCRIPT.test(path) ? { exports: run(path) } : undefined;
        },
      },
    );
    return (await run(entry)) as Record<string, unknown>;
  });
}

export function isUsersFile(file: string): boolean {
  return !file.split(sep).includes('node_modules') && !file.startsWith(join(ownFolder(), 'dist') + sep);
}
