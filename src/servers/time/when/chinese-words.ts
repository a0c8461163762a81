import { Unreadable } from './calendar.ts';

const DIGITS = '零一二三四五六七八九';
export const NUMBER = `(\\d{1,4}|[${DIGITS}十百]{1,5})`;

const TRADITIONAL = '後這個點號時鐘內頭禮週現間過節國聖誕兒馬無幾盡農曆陰臘兩两〇裡裏';
const PLAIN = '后这个点号时钟内头礼周现间过节国圣诞儿马无几尽农历阴腊二二零里里';
const FIXED_DAYS: Record<string, string> = {
  元旦: '1月1日',
  情人: '2月14日',
  五一: '5月1日',
  劳动: '5月1日',
  六一: '6月1日',
  儿童: '6月1日',
  国庆: '10月1日',
  双十一: '11月11日',
  双11: '11月11日',
  平安夜: '12月24日',
  圣诞: '12月25日',
};

type Spelling = [RegExp, string | ((...found: string[]) => string)];

const SPELLINGS: Spelling[] = [
  [new RegExp(`[${TRADITIONAL}]`, 'g'), (character = '') => PLAIN.charAt(TRADITIONAL.indexOf(character))],
  [/(?<!\d) | (?!\d)/g, ''],
  [
    /(?<![\d:])(\d\d?)(?::(\d\d))? ?([ap])m/gi,
    (_all, hour = '', minute = '00', half = '') =>
      `${/p/i.test(half) ? '下午' : hour === '12' ? '凌晨' : '上午'}${hour}:${minute}`,
  ],
  [
    /^(?:截止(?:日期|时间)?[到至于]?|截至|最[晚迟]|不[晚迟]于|大[约概]|在|到)+:?|的|(?:左右|为止|截止)?[。!]?$/g,
    '',
  ],
  [/[之以](?=[前后内])/g, ''],
  [/廿/g, '二十'],
  [/钟头/g, '小时'],
  [/星期|礼拜/g, '周'],
  [/([今明昨后前])(?:儿个?|个)/g, '$1天'],
  [/([今明昨])(?=[早晚夜晨])/g, '$1天'],
  [/^(?:当[天日]|本日)/, '今天'],
  [/^(?:次日|第二天)/, '明天'],
  [/^本年度?/, '今年'],
  [/^来年/, '明年'],
  [/^当月/, '本月'],
  [/^月初/, '1号'],
  [/^月中(?![旬午])/, '15号'],
  [/^年初(?![一二三四五六七八九十])/, '1月1日'],
  [/(?<=[上下])一(?=个?[周月季])/, ''],
  [
    new RegExp(`(?<=^|年)(${Object.keys(FIXED_DAYS).join('|')})(?:劳动|儿童)?节?(?:当天|那天)?`),
    (_all, name = '') => FIXED_DAYS[name] ?? '',
  ],
  [/^(?=(?:下班|睡觉?)前|eod)/i, '今天'],
  [/(?:[上下]班|睡觉?)前?$|eod$/i, ''],
  [/一大?早|清[晨早]|早[上晨间]?|(?<=天)晨/, '上午'],
  // With seconds it comes from a program, for which 上午12:30:00 is just after midnight.
  [/上午(?=12:\d\d:\d\d)/, '凌晨'],
  [/正午/, '中午'],
  [/午后/, '下午'],
  [/午夜/, '半夜'],
  [/(?:晚上)?深夜|(?<!半)夜[里间晚]?|(?<!傍)晚[上间]?/, '晚上'],
  [/([一三13])刻钟?/, (_all, count = '') => `${numberOf(count) * 15}分`],
  [/(?<=^|过)半个?月/, '15天'],
  [new RegExp(`差${NUMBER}分?${NUMBER}点`), '$2点差$1'],
  // The weekday is checked after the date.
  [/^(?:[本这下]个?)?(周[一二三四五六日天])[(,]?((?:\d+年)?\d+月\d+[日号]|\d+号)\)?/, '$2$1'],
];

/** Simplified, with one spelling for each word, and without those that add nothing to a deadline. */
export function respell(given: string): string {
  return SPELLINGS.reduce((text, [from, to]) => text.replace(from, to as string), given);
}

/** 23, 二十三 or, digit by digit, 二零二七. */
export function numberOf(text: string): number {
  const digits = text.replace(/\D/g, (each) => (DIGITS.includes(each) ? String(DIGITS.indexOf(each)) : each));
  // Two digits side by side, as in 两三天, are a rough count.
  if (/^\d+$/.test(text) || /^(\d|0\d|\d{4})$/.test(digits)) return Number(digits);
  const found = /^(?:(\d)百0?)?(?:(\d?)(十))?(\d)?$/.exec(digits);
  if (!found || /百\d$/.test(digits)) throw new Unreadable(`"${text}" is not an exact number`);
  const [, hundreds = 0, tens, hasTens, ones = 0] = found;
  return Number(hundreds) * 100 + (hasTens ? Number(tens || 1) * 10 : 0) + Number(ones);
}
