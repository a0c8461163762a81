import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type JSONRPCRequest,
} from '@modelcontextprotocol/server';
import { RequestError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { MISSING_CAPABILITY } from '../messages.ts';

// Spelled out, since the SDK's extension is loaded only when a task is first needed.
const EXTENSION_ID = 'io.modelcontextprotocol/tasks';
const MAX_WATCHED = 1000;

export const TASKS_CAPABILITY = { extensions: { [EXTENSION_ID]: {} } };
export const TASK_METHODS = ['tasks/get', 'tasks/update', 'tasks/cancel'];

export function hasTasks(capabilities: ClientCapabilities | undefined): boolean {
  return capabilities?.extensions?.[EXTENSION_ID] !== undefined;
}

export function lacksTasks(message: string): RequestError {
  return new RequestError(message, {
    code: MISSING_CAPABILITY,
    data: { requiredCapabilities: TASKS_CAPABILITY },
  });
}

/** The tasks that a `subscriptions/listen` asks to hear of. */
export function wantedTasks(params: JSONRPCRequest['params']): string[] {
  const ids = isObject(params?.notifications) ? params.notifications.taskIds : undefined;
  if (ids === undefined) return [];
  if (!hasTasks(params?._meta?.[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities))
    throw lacksTasks('Only a client with the tasks extension can listen for tasks.');
  if (Array.isArray(ids) && ids.length <= MAX_WATCHED && ids.every((id) => typeof id === 'string'))
    return [...new Set(ids)];
  throw new RequestError(`taskIds is a list of at most ${MAX_WATCHED} ids.`);
}
