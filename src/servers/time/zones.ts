import { z } from '../../author/index.ts';
import { ToolError } from '../../core/errors.ts';
import { nearest } from '../../core/suggest.ts';
import { ZONE_NAMES } from './zone-names.ts';

export const zoneName = z.string().max(100);

/** The `timezone` of a config entry. */
export const zoneSetting = zoneName
  .superRefine((name, context) => {
    if (!knownZone(name)) context.addIssue(unknownZone(name).explanation);
  })
  .optional()
  .describe("The user's time zone, such as Asia/Shanghai. By default this machine's.");

/** An IANA name or a fixed offset, as Temporal takes it. No name, or `local`, means `home`, else this machine's. */
export function findZone(name: string | undefined, home?: string): string {
  if (!name || isLocal(name)) return home ? findZone(home) : machineZone();
  const zone = knownZone(name);
  if (!zone) throw unknownZone(name);
  return zone;
}

function isLocal(name: string): boolean {
  return /^\s*(local)?\s*$/i.test(name);
}

let machine: { variable: string | undefined; offset: number; zone: string } | undefined;

/** Asking Intl is slow, so the answer is kept until the zone shows signs of having changed. */
function machineZone(): string {
  const offset = -new Date().getTimezoneOffset();
  if (machine?.offset !== offset || machine.variable !== process.env.TZ) {
    // A POSIX rule such as TZ=CST-8 has no name.
    const name: string | undefined = new Intl.DateTimeFormat().resolvedOptions().timeZone;
    const size = Math.abs(offset);
    const zone = (name && knownZone(name)) || offsetZone(offset < 0 ? '-' : '+', size / 60, size % 60);
    machine = { variable: process.env.TZ, offset, zone };
  }
  return machine.zone;
}

function offsetZone(sign: string, hours: number, minutes: number): string {
  return sign + [hours, minutes].map((part) => String(Math.trunc(part)).padStart(2, '0')).join(':');
}

/** Only names that Intl took, in lower case, so it cannot outgrow the zone database. */
const checkedNames = new Map<string, string>();

function knownZone(given: string): string | undefined {
  if (isLocal(given)) return machineZone();
  const name = given.normalize('NFKC').trim();
  if (/^(utc|gmt|z)$/i.test(name)) return 'UTC';
  const [, sign, hours, minutes = 0] =
    /^(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?$/i.exec(name) ?? [];
  if (sign) return offsetZone(sign, Number(hours), Number(minutes));
  // Intl takes some abbreviations, and would read CST as Chicago and BST as Dhaka without a word.
  if (/^[a-z]{1,2}t$|^[^a-z]/i.test(name)) return undefined;
  const id = name.replaceAll(' ', '_');
  const key = id.toLowerCase();
  if (!checkedNames.has(key)) {
    try {
      new Intl.DateTimeFormat('en', { timeZone: id });
    } catch {
      return undefined;
    }
    checkedNames.set(key, id);
  }
  return checkedNames.get(key);
}

function unknownZone(name: string): ToolError {
  const zones = suggestZones(name).map((zone) => JSON.stringify(zone));
  return new ToolError(`${JSON.stringify(name)} is not the name of a time zone.`, {
    code: 'unknown_timezone',
    hint: zones.length
      ? `Did you mean ${zones.join(' or ')}?`
      : 'Use an IANA name such as "Asia/Shanghai", or an offset such as "+08:00".',
  });
}

/** The zones that go by this name of a place or abbreviation, such as 北京 or ET. */
export function zonesCalled(name: string): string[] {
  const wanted = name.toLowerCase().replaceAll('_', ' ');
  return [...zonesByAlias()].flatMap(([alias, zones]) =>
    alias.toLowerCase().replaceAll('_', ' ') === wanted ? [...zones] : [],
  );
}

function zonesByAlias(): Map<string, Set<string>> {
  const found = new Map<string, Set<string>>();
  for (const zone of [...Object.keys(ZONE_NAMES), ...Intl.supportedValuesOf('timeZone')]) {
    for (const alias of [placeIn(zone), ...(ZONE_NAMES[zone]?.split(',') ?? [])]) {
      found.set(alias, (found.get(alias) ?? new Set<string>()).add(zone));
    }
  }
  return found;
}

function suggestZones(name: string): string[] {
  const zonesByName = zonesByAlias();
  const place = placeIn(name.trim()).replace(/(标准)?(时间|時間|时区|市)$| (standard |daylight )?time$/i, '');
  // One wrong character in a very short name makes another place, not a typo.
  const candidates = [...zonesByName.keys()].filter(
    (alias) => place.length > 3 || alias.toLowerCase() === place.toLowerCase(),
  );
  return [...new Set(nearest(place, candidates).flatMap((alias) => [...(zonesByName.get(alias) ?? [])]))];
}

function placeIn(zone: string): string {
  return zone.slice(zone.lastIndexOf('/') + 1);
}
