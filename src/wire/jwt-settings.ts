import { z } from 'zod';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Whoever can alter an issuer's keys on their way here can sign any token. */
export function isSecureUrl(text: string): boolean {
  const url = URL.parse(text);
  return url?.protocol === 'https:' || (url?.protocol === 'http:' && LOOPBACK.test(url.hostname));
}

const secureUrl = z.string().refine(isSecureUrl, 'Expected an https:// URL (http:// only on this machine).');

const grant = z.strictObject({
  tools: z.array(z.string().min(1)).optional().describe('Patterns of tool names. Default: all tools.'),
  readOnly: z.boolean().optional().describe('Only tools that change nothing.'),
});

/** Bearer tokens from an outside OAuth or OIDC issuer. */
export const jwtSettings = z.strictObject({
  issuer: secureUrl.describe('The issuer, exactly as its tokens state it in "iss".'),
  resource: z
    .url({ protocol: /^https?$/ })
    .describe('The URL at which clients reach this server, such as "https://mcp.example.com/mcp".'),
  audience: z.string().min(1).optional().describe('What tokens must state in "aud". Default: the resource.'),
  jwksUri: secureUrl.optional().describe("The issuer's keys. Default: found in the issuer's metadata."),
  scopes: z
    .record(z.string().regex(/^[!#-[\]-~]+$/), grant)
    .optional()
    .describe(
      'What each scope allows; a token needs at least one. Default: any valid token may use everything.',
    ),
});

export type JwtSettings = z.infer<typeof jwtSettings>;
