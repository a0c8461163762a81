import { z } from '../../author/index.ts';
import { concurrencySetting, httpAddress, timeoutSetting } from '../outside/settings.ts';

const PATTERNS = 'Tool names, operation ids, "tag:NAME" or "GET /path". * stands for any run of characters.';

const headerValue = z
  .string()
  .trim()
  .regex(/^[\t -~]*$/, 'Use only printable ASCII, on one line');
const credential = z.string().trim().min(1, 'It is empty; set the variable that it comes from');

export const settingsSchema = z.strictObject({
  openapi: z.string().min(1).describe('The file or URL of an OpenAPI 3.0 or 3.1 document, JSON or YAML.'),
  baseUrl: httpAddress.optional().describe("Where the service runs. By default the document's first server."),
  include: z.array(z.string()).optional().describe(`Only these operations become tools. ${PATTERNS}`),
  exclude: z.array(z.string()).default([]).describe(`These do not. ${PATTERNS}`),
  credentials: z
    .union([credential, z.record(z.string(), credential)])
    .optional()
    .describe('A key or token, or one for each security scheme by name. Write "${VARIABLE}".'),
  headers: z
    .record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), headerValue)
    .default({})
    .describe('Sent with every request.'),
  allowedHosts: z
    .array(httpAddress)
    .default([])
    .describe('Further origins to which the service may redirect. They get no credentials.'),
  timeout: timeoutSetting('10s'),
  concurrency: concurrencySetting,
});

export type Settings = z.output<typeof settingsSchema>;
