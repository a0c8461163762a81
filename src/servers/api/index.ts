import type { Server, z } from '../../author/index.ts';
import type { Builtin } from '../builtin.ts';
import { processSurroundings, readOptions } from '../outside/settings.ts';
import { createApi } from './server.ts';
import { type Settings, settingsSchema } from './settings.ts';

export type ApiOptions = z.input<typeof settingsSchema>;

/** A tool for each operation of an OpenAPI document. */
export async function api(options: ApiOptions): Promise<Server> {
  return createApi(readOptions('api', settingsSchema, options), processSurroundings());
}

export const builtin: Builtin<Settings> = { settings: settingsSchema, create: createApi };
