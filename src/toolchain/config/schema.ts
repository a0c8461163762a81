import { z } from 'zod';
import { EFFECTS } from '../../core/effects.ts';
import { policySchema, serverPolicySchema } from '../../guards/policy-schema.ts';
import { jwtSettings } from '../../wire/jwt-settings.ts';
import { BUILTIN_NAMES } from '../builtin-names.ts';

const text = z.string().min(1, 'This cannot be empty.');
const duration = serverPolicySchema.shape.timeout.unwrap();
const patterns = z.array(text);
const scalar = z.union([z.string(), z.number(), z.boolean()], 'Expected text.');

const toolOverride = z.strictObject({
  description: text.optional().describe("Shown to the model in place of the tool's own."),
  effect: z
    .enum(EFFECTS)
    .optional()
    .describe('What the tool does, where its server says nothing or is wrong.'),
});

export const commonKeys = z
  .object({
    prefix: z
      .string()
      .regex(
        /^([A-Za-z][\w-]*)?$/,
        'A prefix starts with a letter and has only letters, digits, "_" and "-".',
      )
      .describe(
        'Goes before the names of its tools and prompts. Default: the key of the entry. "" for none.',
      ),
    trust: z.boolean().describe("Runs this server's tools without asking for approval."),
    policy: serverPolicySchema.describe('Settings of the guards for this server.'),
    include: patterns.describe('Offers only the tools that match. * is a wildcard.'),
    exclude: patterns.describe('Hides the tools that match. * is a wildcard.'),
    tools: z.record(z.string(), toolOverride).describe('Overrides for tools.'),
    disabled: z.boolean().describe('Leaves this server out.'),
  })
  .partial();

const supervision = {
  startTimeout: duration.optional().describe('How long it may take to start. Default: "60s".'),
  idleTimeout: duration.optional().describe('Stops it after this long without a call. Default: never.'),
};

const oauth = z
  .strictObject({
    clientId: text,
    clientSecret: text,
    clientMetadataUrl: text.describe('The HTTPS address of a client ID metadata document.'),
    scope: text.describe('Scopes to ask for besides those that the server demands, separated by spaces.'),
    callbackPort: z
      .int()
      .min(1)
      .max(65_535)
      .describe('For a client registered with http://127.0.0.1:PORT/callback.'),
  })
  .partial()
  .describe('For "mcpwright login", where the authorization server does not register clients by itself.');

export const entrySchemas = {
  // Its other keys are the built-in's own settings, which are checked when it is loaded.
  builtin: commonKeys.extend({
    builtin: z.enum(BUILTIN_NAMES).describe('A server that comes with mcpwright.'),
  }),
  module: commonKeys.extend({
    module: text.describe('A .ts, .js or .mjs file whose default export is a server.'),
  }),
  command: commonKeys.extend({
    command: text.describe('A program that speaks MCP on stdio. It is not run through a shell.'),
    args: z.array(scalar).optional().describe("The program's arguments."),
    env: z
      .record(z.string(), scalar.nullable())
      .optional()
      .describe('Its environment, on top of a minimal one. It does not inherit ours.'),
    envFile: text.optional().describe('A file of NAME=value lines to add to its environment.'),
    cwd: text.optional().describe('The folder to start it in. Default: the folder of this file.'),
    ...supervision,
  }),
  url: commonKeys.extend({
    url: z
      .url({ protocol: /^https?$/, error: 'Expected a URL that starts with https:// or http://.' })
      .describe('A server that speaks MCP over HTTP.'),
    headers: z.record(z.string(), scalar).optional().describe('Sent with every request.'),
    type: z
      .string()
      .optional()
      .describe('"sse" for the old HTTP+SSE transport. Default: found out by trying.'),
    oauth: oauth.optional(),
    ...supervision,
  }),
};

const entries = z.record(z.string(), z.looseObject({}));
const searchSwitch = z.union([z.boolean(), z.literal('auto')], 'Expected "auto", true or false.');

export const configSchema = z
  .object({
    mcpServers: entries.describe('The servers, by name.'),
    servers: entries.describe('The same as mcpServers, as VS Code spells it.'),
    profiles: z
      .record(z.string(), z.array(z.string()))
      .describe('Named sets of servers, for --profile, /mcp/<profile> and keys.'),
    policy: policySchema.describe('Settings of the guards for all servers.'),
    toolSearch: z
      .union(
        [
          searchSwitch,
          z.strictObject({
            enabled: searchSwitch.optional(),
            pinned: patterns.optional().describe('The tools that stay listed. * is a wildcard.'),
          }),
        ],
        'Expected "auto", true, false or { "enabled", "pinned" }.',
      )
      .describe('Lists a search tool in place of most tools. Default: "auto", which does so above 50 tools.'),
    store: z
      .string()
      .describe('A SQLite file or a postgres:// URL. Empty for MCPWRIGHT_STORE, or else the data folder.'),
    http: z
      .strictObject({
        allowedOrigins: z.array(text).describe('Web pages that may call, such as "https://app.example.com".'),
        allowedHosts: z
          .array(text)
          .describe('Host names by which this server is reached, besides localhost.'),
        auth: jwtSettings.describe('Accepts bearer tokens from an outside OAuth or OIDC issuer.'),
      })
      .partial()
      .describe('Settings for serve --http.'),
  })
  .partial();
