export const MONTHS =
  'january february march april may june july august september october november december'.split(' ');
export const WEEKDAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ');

const COUNTS =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty'.split(
    ' ',
  );
const ORDINALS =
  'zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth'.split(
    ' ',
  );
const TENS = 'thirty forty fifty sixty seventy eighty ninety'.split(' ');
const UNITS = 'second|minute|hour|day|week|month|quarter|year';

const SHORT_FORMS = {
  tomorrow: 'tmr tmrw tmw tmoro tom tomo tommorow tommorrow tomorow',
  today: 'tod tdy',
  tonight: 'tonite',
  next: 'nxt',
  last: 'previous',
  coming: 'upcoming',
  wednesday: 'weds',
  noon: 'midday',
  eod: 'cob eob',
  'end of week': 'eow',
  'end of month': 'eom',
  'end of quarter': 'eoq',
  'end of year': 'eoy',
  second: 'seconds secs sec',
  minute: 'minutes mins min',
  hour: 'hours hrs hr',
  day: 'days',
  week: 'weeks wks wk',
  month: 'months mos mo',
  quarter: 'quarters',
  year: 'years yrs yr',
  'december 25': 'christmas xmas',
  'october 31': 'halloween',
};

const WORDS = new Map<string, string>([
  ...[...MONTHS, ...WEEKDAYS].flatMap((name) =>
    [3, 4, 5].map((length) => [name.slice(0, length), name] as const),
  ),
  ...Object.entries(SHORT_FORMS).flatMap(([word, forms]) =>
    forms.split(' ').map((form) => [form, word] as const),
  ),
  ...COUNTS.map((word, count) => [word, `${count}`] as const),
  ...ORDINALS.map((word, count) => [word, `${count}th`] as const),
  ...TENS.map((word, index) => [word, `${index + 3}0`] as const),
  ['thirtieth', '30th'],
]);
const LETTERS: Record<string, string> = { m: 'minute', h: 'hour', d: 'day', w: 'week', y: 'year' };

type Spelling = [RegExp, string | ((...found: string[]) => string)];

const SPELLINGS: Spelling[] = [
  [/’/g, "'"],
  [/(?<![a-z])([ap])\.m\b\.?/g, '$1m'],
  [/(?<=[a-z])\.|[.!]$|(?<=^due):|(?<=[a-z]{3} |\d{4} )[-–] | [-–](?= [a-z])/g, ' '],
  [/\b(?:christmas|xmas) (day|eve)\b/g, (_all, which) => (which === 'eve' ? 'dec 24' : 'dec 25')],
  [/\bnew year'?s(?: (day|eve))?\b/g, (_all, which) => (which === 'eve' ? 'dec 31' : 'jan 1')],
  [/\bvalentine'?s(?: day)?\b/g, 'feb 14'],
  [
    /\b(twenty|thirty|forty|fifty)[ -](?=(?:one|two|three|four|five|six|seven|eight|nine|first|second|third|fifth|ninth)(?:th|h)?\b)/g,
    '$1&',
  ],
  [/(?<=\d)(?:st|nd|rd)\b/g, 'th'],
  [
    /(?<=\d)(?=(?!th)[a-z]{2})|(?<=[a-z]{3})(?=\d)|(?<=[a-z]{3}|\d)[-/](?=[a-z]{3})|(?<=[a-z]{3})(?<!utc|gmt)[-/](?=\d)|(?<=^mid|month|quarter|year)-/g,
    ' ',
  ],
  [
    /(?<!(?:first|\d|\ban?) )\bsecond\b|\b(?!second\b|first thing)[a-z]+\b(?!')/g,
    (word) => WORDS.get(word) ?? word,
  ],
  [/(\d)0&(\d)/g, '$1$2'],
  [/(?<=\d) ?([mhdwy])(?![a-z])/g, (_all, letter = '') => ` ${LETTERS[letter]} `],
  [/ +/g, ' '],
  [/\b(?:end|close) of (?:the )?(?:day|business|play)\b/g, 'eod'],
  [/\b(?:a|1) fortnight\b/g, '2 week'],
  [/\bhalf an? /g, '0.5 '],
  [/\b(?:a )?quarter of an hour\b/g, '15 minute'],
  [
    new RegExp(`\\b(?:the (?=day (?:after|before))|an? (?=(?:${UNITS})\\b(?! past| to| after \\d)))`, 'g'),
    '1 ',
  ],
  [/(?<!\b(?:\d\d?|an?) )\b(?=day (?:after|before))/, '1 '],
  [new RegExp(`(\\d) (?:(${UNITS}) and a half|and a half (${UNITS}))`, 'g'), '$1.5 $2$3'],
  [new RegExp(`(?<=${UNITS})s?'s?`, 'g'), ''],
  [new RegExp(`(?<=\\d (?:${UNITS})) before\\b`, 'g'), ' prior'],
  [/\b(\w+) after next\b/, 'afternext $1'],
  [/\b(month|quarter|year) end\b/, 'end $1'],
  [/\bpast (?=[a-z]+day\b(?<!midday)|week|month|year)/, 'last '],
  [/\bthis (?=coming|last)/, ''],
  [/\blast night\b/, 'yesterday night'],
];

/** Takes lower case, and gives one spelling for each word, numbers in digits, and units in the singular. */
export function respell(given: string): string {
  return SPELLINGS.reduce((text, [from, to]) => text.replace(from, to as string), given).trim();
}
