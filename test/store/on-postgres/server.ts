import type { TestProject } from 'vitest/node';
import { lacksPostgres, startPostgres } from '../../support/postgres.ts';

declare module 'vitest' {
  interface ProvidedContext {
    postgres: string | undefined;
  }
}

/** One server for the whole run. Its database sorts and folds text unlike SQLite, as most do. */
export default async function setUp(project: TestProject) {
  if (lacksPostgres()) return undefined;
  const { admin, url, stop } = await startPostgres();
  await admin("create database suites template template0 locale_provider icu icu_locale 'en'");
  project.provide('postgres', url('suites'));
  return stop;
}
