import type { Surroundings } from './settings.ts';

/** A shorter one would blank out ordinary words. */
const MIN_SECRET_LENGTH = 6;

/**
 * Has secrets masked by the host, as they are and as a URL spells them. The function that it gives
 * masks them in a service's own words, for servers that run without a host's redaction.
 */
export function guardSecrets(secrets: readonly string[], host: Surroundings): (text: string) => string {
  const spellings = secrets.flatMap((secret) => [secret, encodeURIComponent(secret)]);
  const masked = [...new Set(spellings)].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  for (const secret of masked) host.addSecret(secret);
  return (text) => masked.reduce((result, secret) => result.replaceAll(secret, '[redacted]'), text);
}
