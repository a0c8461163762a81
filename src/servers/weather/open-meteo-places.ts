import { z } from '../../author/index.ts';
import { baseLanguage, countryCode, foldName, isChinese } from './names.ts';
import type { Place, PlaceQuery } from './provider.ts';

const hitSchema = z.object({
  name: z.string(),
  latitude: z.number(),
  longitude: z.number(),
  admin1: z.string().optional(),
  country: z.string().optional(),
  country_code: z.string().optional(),
  feature_code: z.string().default('PPL'),
  population: z.number().default(0),
});

/** With no match there is no `results` key. */
export const searchSchema = z.object({ results: z.array(hitSchema).default([]) });

type Hit = z.output<typeof hitSchema>;
type Search = (query: { name: string; language: string; countryCode?: string }) => Promise<Hit[]>;

/** The service's own order puts villages before 北京, so each spelling is searched and the hits ranked here. */
export async function findPlaces(
  { name, within, country, language }: PlaceQuery,
  search: Search,
): Promise<Place[]> {
  // The language also selects which names are searched, so that of the name itself is needed too.
  const languages = new Set([baseLanguage(language), isChinese(name) ? 'zh' : 'en']);

  async function searchAll(names: string[], countryCode?: string): Promise<Hit[]> {
    const searches = [...languages].flatMap((each) =>
      names.map((spelling) => search({ name: spelling, language: each, countryCode })),
    );
    return (await Promise.all(searches)).flat();
  }

  async function searchWithin(names: string[]): Promise<Hit[]> {
    const hits = await searchAll(
      names.map((spelling) => [spelling, ...within].join(', ')),
      country,
    );
    // The service knows only one spelling of each country.
    const code = hits.length === 0 && within.length === 1 ? countryCode(within[0] ?? '') : undefined;
    return code && code === (country ?? code) ? searchAll(names, code) : hits;
  }

  const bare = name.replace(/(?<=..)市$/, '');
  const hits = await searchWithin(isChinese(name) ? [bare, `${bare}市`] : [name]);
  const joined = name.replace(/[ '’]/g, '');
  if (hits.length > 0 || joined === name) return rank(hits, name);
  // Pinyin is often typed a syllable at a time.
  return rank(await searchWithin([joined]), joined);
}

function rank(hits: Hit[], typed: string): Place[] {
  const places = new Map<string, { hit: Hit; score: number }>();
  for (const hit of hits) {
    const key = `${hit.latitude},${hit.longitude}`;
    const first = places.get(key);
    places.set(key, { hit: first?.hit ?? hit, score: Math.max(first?.score ?? 0, score(hit, typed)) });
  }
  const ranked = [...places.values()].sort(
    (a, b) => b.score - a.score || b.hit.population - a.hit.population,
  );
  const named = ranked.filter((place) => place.score > 0);
  return (named.length > 0 ? named : ranked).map(({ hit }) => ({
    name: hit.name,
    region: hit.admin1,
    country: hit.country ?? hit.country_code,
    latitude: hit.latitude,
    longitude: hit.longitude,
  }));
}

/** Population, discounted where the hit is no town or goes by another name; 0 for a mere prefix. */
function score(hit: Hit, typed: string): number {
  const [name, wanted] = [foldName(hit.name), foldName(typed)];
  const startsAlike = name.startsWith(wanted);
  if (startsAlike && /^\p{Letter}/u.test(name.slice(wanted.length))) return 0;
  return ((hit.population + 1) * (startsAlike ? 1 : 0.05)) / (hit.feature_code.startsWith('PPL') ? 1 : 100);
}
