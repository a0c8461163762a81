import { z } from '../../author/index.ts';
import { MiB } from '../../core/limits.ts';
import { concurrencySetting, timeoutSetting } from '../outside/settings.ts';

export const valueSchema = z.union([z.string(), z.number(), z.boolean(), z.null()]);

const typeSchema = z.enum(['string', 'integer', 'number', 'boolean']);

const parameterSchema = z.strictObject({
  type: typeSchema.default('string'),
  description: z.string().optional(),
  default: valueSchema.optional().describe('Makes the parameter optional. It can be null.'),
});

const namedQuerySchema = z.strictObject({
  description: z.string().min(1).describe('Tells the model what the query gives.'),
  sql: z.string().describe('One query, with :name for each parameter.'),
  params: z.record(z.string(), z.union([typeSchema, parameterSchema])).default({}),
});

export const settingsSchema = z.strictObject({
  url: z.string().describe('sqlite:./shop.db, postgres://user:password@host/name or mysql://…'),
  tables: z
    .array(z.string())
    .optional()
    .describe('The only tables and views that may be read. * stands for any run of characters.'),
  queries: z.record(z.string(), namedQuerySchema).default({}).describe('Each becomes a tool of that name.'),
  maxRows: z.int().min(1).max(100_000).default(1000).describe('The most rows in one result.'),
  maxBytes: z
    .int()
    .min(1000)
    .max(2 * MiB)
    .default(40_000)
    .describe('The most bytes of rows in one result.'),
  timeout: timeoutSetting('30s'),
  concurrency: concurrencySetting,
});

export type Settings = z.output<typeof settingsSchema>;
export type NamedQuery = z.output<typeof namedQuerySchema>;
