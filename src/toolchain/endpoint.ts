import type { Service } from '../core/service.ts';
import { signingKey } from '../store/signing-key.ts';
import { Endpoint } from '../wire/endpoint.ts';
import type { Runtime } from './runtime.ts';

export const STATE_KEY = 'request-state';

/** Puts a guarded service on the wire. A call can resume in any process that shares the store. */
export function createEndpoint(service: Service, { store, log }: Runtime): Endpoint {
  let key: Buffer | undefined;
  const stateKey = async (): Promise<Buffer> => {
    key ??= await signingKey(store, STATE_KEY);
    return key;
  };
  return new Endpoint({ service, log, stateKey });
}
