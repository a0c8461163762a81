// Imports a long list, then sends it through each todo tool, resource and prompt of a real server.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, scratchFolder } from '../../scripts/lib/project.mjs';
import { createTable, measureSteps } from '../lib/operations.mjs';

const SIZES = [10_000, 100_000];
const table = createTable(SIZES.map((size) => `${size} todos`));

function todoAt(index) {
  const completed = index % 4 === 0;
  return {
    id: String(index + 1),
    title: index % 1000 === 0 ? `开会 ${index}` : `Check invoice ${index} against the order`,
    description: 'Ask the supplier about anything that differs.',
    completed,
    priority: ['high', 'medium', 'low'][index % 3],
    tags: [`team${index % 10}`],
    due: index % 2 ? '2020-01-31' : undefined,
    createdAt: new Date(Date.UTC(2020, 0) + index * 600_000).toISOString(),
    completedAt: completed ? new Date().toISOString() : undefined,
  };
}

function measureFiles(size, env) {
  function run(name, ...args) {
    const start = performance.now();
    const output = execFileSync(process.execPath, [CLI, 'todo', ...args], {
      env: { ...process.env, ...env },
    });
    table.record(`${name} (elapsed)`, performance.now() - start);
    return String(output);
  }
  const [json, txt] = ['todos.json', 'todo.txt'].map((name) => join(env.MCPWRIGHT_HOME, name));
  writeFileSync(json, JSON.stringify(Array.from({ length: size }, (_, index) => todoAt(index))));
  assert.equal(JSON.parse(run('import JSON', 'import', json, '--json')).added, size);
  run('export todo.txt', 'export', txt);
  assert.equal(JSON.parse(run('import that export', 'import', txt, '--json')).alreadyPresent, size);
}

function steps(size, { call, read, fill }) {
  const total = async (uri) => JSON.parse(await read(uri)).total;
  const late = `Overdue (${size / 2})`;
  return {
    list_todos: async () => [(await call('list_todos', {})).total, size],
    'list_todos, last page': async () => [
      (await call('list_todos', { cursor: `after-${size - 5}` })).todos.length,
      5,
    ],
    'list_todos by tag': async () => [(await call('list_todos', { tag: 'team3' })).total, size / 10],
    'list_todos overdue': async () => [(await call('list_todos', { overdue: true })).total, size / 2],
    search_todos: async () => [(await call('search_todos', { query: '开会' })).total, size / 1000],
    'todos://all': async () => [await total('todos://all'), size],
    'todo://list': async () => [(await read('todo://list')).includes(`of ${size} are shown`), true],
    'todos://stats': async () => [await total('todos://stats'), size],
    completed_this_week: async () => [await total('todo://resources/completed_this_week'), size / 4],
    daily_review: async () => [(await fill('daily_review')).includes(late), true],
    prioritize: async () => [(await fill('prioritize')).includes(late), true],
    summarize_todos: async () => [(await fill('summarize_todos')).includes(late), true],
    'summarize_todos for a day': async () => [
      (await fill('summarize_todos', { date: 'today' })).includes(`Completed then (${size / 4})`),
      true,
    ],
    create_todo: async (run) => [
      (await call('create_todo', { title: 'a', due: '明天下午3点' })).id,
      `${size + run}`,
    ],
    update_todo: async (run) => [
      (await call('update_todo', { id: `${run}`, title: 'b', due: 'next Friday' })).title,
      'b',
    ],
    complete_todo: async (run) => [(await call('complete_todo', { id: `${size + run}` })).completed, true],
    toggle_todo: async (run) => [(await call('toggle_todo', { id: `${size + run}` })).completed, false],
    delete_todo: async (run) => [(await call('delete_todo', { id: `${run}` })).deleted, true],
    restore_todo: async (run) => [(await call('restore_todo', { id: `${run}` })).deleted, undefined],
  };
}

for (const size of SIZES) {
  const env = { MCPWRIGHT_HOME: scratchFolder() };
  measureFiles(size, env);
  await measureSteps('todo', env, table, (client) => steps(size, client));
}
table.print();
