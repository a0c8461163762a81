export { type ApiOptions, api } from './api/index.ts';
export { type DatabaseOptions, database } from './database/index.ts';
export { type GitOptions, git } from './git/index.ts';
export { type SystemOptions, system } from './system/index.ts';
export { type TimeOptions, time } from './time/index.ts';
export { type TodoOptions, todo } from './todo/index.ts';
export { type WeatherOptions, weather } from './weather/index.ts';
export { type WorkspaceOptions, workspace } from './workspace/index.ts';
