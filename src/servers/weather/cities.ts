import type { Context } from '../../author/index.ts';
import { messageOf } from '../../core/errors.ts';
import { foldName } from './names.ts';

const KEY = 'recent';
const MAX_RECENT = 20;

/** This caller's recent cities, latest first, and then the configured ones. */
export async function listCities(configured: readonly string[], context: Context): Promise<string[]> {
  return distinct([...((await context.state.get<string[]>(KEY)) ?? []), ...configured]);
}

/** Says whether the list changed. A store that fails is no reason to withhold the weather. */
export async function rememberCity(city: string, context: Context): Promise<boolean> {
  try {
    if ((await context.state.get<string[]>(KEY))?.[0] === city) return false;
    await context.state.update<string[]>(KEY, (recent = []) =>
      distinct([city, ...recent]).slice(0, MAX_RECENT),
    );
    return true;
  } catch (error) {
    context.log.warn(`The recent cities were not saved. ${messageOf(error)}`);
    return false;
  }
}

function distinct(cities: string[]): string[] {
  const seen = new Set<string>();
  return cities.filter((city) => seen.size < seen.add(foldName(city)).size);
}
