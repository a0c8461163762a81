import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Effect } from '../../core/service.ts';
import type { Catalog } from '../../store/servers.ts';
import { Badge, type Tone } from './parts.tsx';
import { ask, useLive } from './server.ts';
import { number, t } from './words.ts';

const RETRY_MS = 2000;
const TONES: Record<Effect, Tone> = { read: 'plain', write: 'warn', destroy: 'bad' };

export function CatalogTables({ id }: { id: string }): JSX.Element | null {
  const [catalog, setCatalog] = useState<Catalog>();
  useLive(
    async (over) => {
      const found = await ask('catalog', { id });
      if (!found || over.aborted) return RETRY_MS;
      setCatalog(found);
      return undefined;
    },
    [id],
  );
  if (!catalog) return null;
  const kinds = (['tools', 'resources', 'prompts'] as const).filter((kind) => catalog[kind].items.length > 0);
  if (kinds.length === 0) return <p class="note">{t.offersNothing}</p>;
  return (
    <>
      {kinds.map((kind) => (
        <div key={kind}>
          <table class="offers" aria-label={t.kinds[kind]}>
            <thead>
              <tr>
                <th>{t.kinds[kind]}</th>
                <th class="how">{kind === 'tools' && t.effect}</th>
                <th class="figure how">{t.tokens}</th>
              </tr>
            </thead>
            <tbody>
              {catalog[kind].items.map(({ name, description, effect, tokens }, index) => (
                <tr key={index}>
                  <td>
                    <span class="name">{name}</span>
                    <p class="small muted">{description}</p>
                  </td>
                  <td>{effect && <Badge tone={TONES[effect]}>{t.effects[effect]}</Badge>}</td>
                  <td class="figure">{number(tokens)}</td>
                </tr>
              ))}
            </tbody>
          </table>
          {catalog[kind].hasMore && <p class="note small">{t.hasMore}</p>}
        </div>
      ))}
    </>
  );
}
