import { UsageError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import {
  entriesOf,
  type OpenApiDocument,
  part,
  type SecurityScheme,
  schemeSchema,
  securitySchema,
} from './openapi.ts';
import type { Settings } from './settings.ts';

/** A value that the settings put in a request. */
export interface Fixed {
  /** `header`, `query` or `cookie`. */
  place: string;
  name: string;
  value: string;
}

interface Credentials {
  secrets: string[];
  ownKeys: string[];
  /** Whether a parameter is the operator's to set, and so is no argument. */
  isFixed(place: string, name: string): boolean;
  /** The configured headers, and the credentials that an operation asks for. */
  fixedFor(security: unknown): Fixed[];
}

const BEARER: SecurityScheme = { type: 'http', scheme: 'bearer' };

export function createCredentials(document: OpenApiDocument, settings: Settings): Credentials {
  const declared = entriesOf(Object(document.components).securitySchemes);
  const schemes = new Map(
    declared.map(([name, scheme]) => [
      name,
      part(`The security scheme "${name}"`, schemeSchema, scheme, document),
    ]),
  );
  const given = byScheme(settings.credentials, schemes);
  const credentials = new Map(
    given.map(([name, secret]) => [name, present(schemes.get(name) ?? BEARER, secret)]),
  );
  const headers = Object.entries(settings.headers).map(([name, value]) => ({ place: 'header', name, value }));
  const sensitive = headers.filter(({ name }) =>
    /auth|key|token|secret|cookie|pass|sign|session/i.test(name),
  );
  const slots = [...headers, ...[...schemes.values()].map((scheme) => present(scheme, ''))];

  return {
    secrets: [
      ...given.map(([, secret]) => secret),
      ...[...sensitive, ...credentials.values()].map(({ value }) =>
        value.replace(/^(Bearer|Basic|Token) /i, ''),
      ),
    ],
    ownKeys: slots.filter(({ place }) => place !== 'header').map(({ name }) => name.toLowerCase()),
    isFixed: (place, name) =>
      slots.some((slot) => slot.place === place && slot.name.toLowerCase() === name.toLowerCase()),
    fixedFor(asked) {
      const security = part('Its security', securitySchema, asked, document);
      // Many documents declare a scheme and never say where it applies.
      if (!security) return [...credentials.values(), ...headers];
      const options = security.map((option) =>
        Object.keys(option).flatMap((name) => credentials.get(name) ?? []),
      );
      const [fullest = []] = options.sort((a, b) => b.length - a.length);
      return [...fullest, ...headers];
    },
  };
}

function byScheme(given: Settings['credentials'], schemes: Map<string, SecurityScheme>): [string, string][] {
  const names = [...schemes.keys()];
  if (typeof given === 'string') {
    const ways = new Set([...schemes.values()].map((scheme) => JSON.stringify(present(scheme, ''))));
    if (ways.size <= 1) return (names.length > 0 ? names : ['bearer']).map((name) => [name, given]);
    throw new UsageError(`The OpenAPI document has several security schemes: ${names.join(', ')}.`, {
      hint: `Say which the credential is for: "credentials": { "${names[0]}": "…" }.`,
    });
  }
  const unknown = Object.keys(given ?? {}).find((name) => !schemes.has(name));
  if (unknown === undefined) return Object.entries(given ?? {});
  throw new UsageError(`The OpenAPI document has no security scheme "${unknown}".`, {
    hint: didYouMean(unknown, names) ?? `It has ${names.join(', ') || 'none; use "headers"'}.`,
  });
}

function present(
  { type, scheme = 'bearer', name = '', in: place = 'header' }: SecurityScheme,
  secret: string,
): Fixed {
  if (type?.toLowerCase() === 'apikey') return { place, name, value: secret };
  const value =
    scheme.toLowerCase() === 'basic'
      ? `Basic ${Buffer.from(secret).toString('base64')}`
      : `${scheme.replace(/^bearer$/i, 'Bearer')} ${secret.replace(/^Bearer /i, '')}`;
  return { place: 'header', name: 'authorization', value };
}
