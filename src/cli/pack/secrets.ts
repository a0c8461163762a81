import { UsageError } from '../../core/errors.ts';
import type { Span } from '../../core/mask.ts';
import { secretsAmong } from '../../core/secrets.ts';
import { findPrivateKeys, findTokens } from '../../guards/redaction/secrets.ts';
import { fold, protectionByName } from '../../servers/project/protection.ts';
import { placeIn } from '../../toolchain/config/text.ts';
import { shortPath } from '../../toolchain/paths.ts';
import type { Files } from './files.ts';

const HINT = 'Read it from the environment when the server runs, and declare its name in .env.example.';
/** A shorter value, such as "postgres", turns up in code by chance. */
const SHORTEST_SECRET = 10;

const protectionOf = protectionByName();

/** Whether a file's name says that it holds secrets, as `.env` and `id_rsa` do. */
export function isSecretFile(path: string): boolean {
  return protectionOf(fold(path.replaceAll('\\', '/')), 'file') === 'secret';
}

/** Refuses one of the author's own files that is a secret, or has a key written into it. */
export function refuseSecretsIn(file: string, content: string): void {
  if (file.endsWith('.json') && isSecretFile(file)) {
    throw new UsageError(`${shortPath(file)} may hold secrets, and would be packed. Nothing was written.`, {
      hint: HINT,
    });
  }
  const found: Span[] = [];
  findTokens(content, found);
  findPrivateKeys(content, found);
  if (!found[0]) return;
  const place = placeIn(file, content, found[0].start);
  throw new UsageError(`${place}: This looks like a key, and would be packed. Nothing was written.`, {
    hint: HINT,
  });
}

/** Refuses files that hold the value of one of this machine's secret settings. */
export function refuseValues(files: Files, values: Record<string, string>): void {
  for (const [name, value] of Object.entries(values)) {
    for (const secret of secretsAmong({ [name]: value }).filter((each) => each.length >= SHORTEST_SECRET)) {
      const [path] =
        [...files].find(([, { data }]) =>
          Buffer.from(data.buffer, data.byteOffset, data.length).includes(secret),
        ) ?? [];
      if (!path) continue;
      throw new UsageError(`The value of ${name} would be packed, in ${path}. Nothing was written.`, {
        hint: 'Take it out of the code, the README and the descriptions of tools.',
      });
    }
  }
}
