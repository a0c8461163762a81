import type { Service } from '../core/service.ts';
import { claimStdout } from '../wire/stdout.ts';
import type { RuntimeOptions } from './runtime.ts';
import type { Serving, ServingOptions } from './serving.ts';

export type ServeOptions = ServingOptions & RuntimeOptions;

/**
 * Serves on stdio or HTTP, with the guards on. Resolves once it is ready for clients. A function is called
 * once stdout is safe, so what its imports print cannot reach the protocol.
 */
export async function serve(
  given: Service | (() => Promise<Service>),
  options: ServeOptions = {},
): Promise<Serving> {
  if (options.http === undefined) claimStdout();
  // Loaded here, so that a module that only defines a server does not pay for the wire.
  const [{ createRuntime }, { startServing }, service] = await Promise.all([
    import('./runtime.ts'),
    import('./serving.ts'),
    typeof given === 'function' ? given() : given,
  ]);
  const serving = await startServing(service, createRuntime(options), options);
  if (options.ownProcess !== false) void serving.closed.then(() => process.exit());
  return serving;
}
