export function isChinese(text: string): boolean {
  return /\p{Script=Han}/u.test(text);
}

/** `zh` of `zh-tw`. */
export function baseLanguage(language: string): string {
  return language.replace(/-.*/, '');
}

/** A name without case, accents, tone marks, apostrophes or a final 市. */
export function foldName(name: string): string {
  return name
    .normalize('NFKD')
    .replace(/[\p{Mark}'’.]|(?<=..)市$/gu, '')
    .toLowerCase();
}

export function countryName(code: string, language: string): string {
  return new Intl.DisplayNames([baseLanguage(language), 'en'], { type: 'region' }).of(code) ?? code;
}

let countryCodes: Map<string, string> | undefined;

/** The ISO code of a country, from its code or its English or Chinese name. */
export function countryCode(name: string): string | undefined {
  countryCodes ??= listCountries();
  return countryCodes.get(foldName(name));
}

function listCountries(): Map<string, string> {
  const letters = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
  // Withdrawn codes, such as DD, have the name of the country that succeeded them.
  const codes = letters
    .flatMap((first) => letters.map((second) => first + second))
    .filter((code) => new Intl.Locale(`und-${code}`).region === code);
  const found = new Map([['usa', 'US']]);
  for (const language of ['en', 'zh', 'zh-Hant']) {
    for (const style of ['long', 'short'] as const) {
      const names = new Intl.DisplayNames(language, { type: 'region', style, fallback: 'none' });
      for (const code of codes) {
        const name = names.of(code);
        if (name) found.set(foldName(name), code).set(foldName(code), code);
      }
    }
  }
  return found;
}
