/**
 * What the name of a field says about its value. A `token` may be a credential, a word or a coin;
 * a `key` identifies a record.
 */
export type Label = 'secret' | 'token' | 'phone' | 'personal' | 'key' | 'other';

export const SECRET_NAMES = [
  'pass(?:word|wd|phrase)',
  'pwd',
  'secret',
  '(?:api|access|secret|private|signing|encryption|account)[_-]?key',
  '(?:access|refresh|auth|api|bot|session|bearer|private)[_-]?token',
  'authorization',
  '密码|密钥|口令',
].join('|');

const SECRET = new RegExp(`(?:${SECRET_NAMES})$`, 'i');
const TOKEN = /(?<!(?:page|next|continuation|sync|progress|cursor)[_-]?)token$/i;
const PHONE = /(?:phone|mobile|(?:^|_)tel|手机|电话)(?:_?(?:number|no)|号码?)?s?$/;
const PERSONAL =
  /phone|mobile|(?:^|_)(?:tel|cell|fax|pan|cc)(?:_|$)|(?:contact|card|account)(?!_id)|national|citizen|^id_n|手机|电话|身份证|卡号/;
const KEY = /(?:^|_)(?:ids?|key|pk|sku|serial|(?:order|invoice|serial|tracking)_(?:no|number))$|编号|单号/;

const MAX_NAME_LENGTH = 64;
const MAX_REMEMBERED = 2000;
const remembered = new Map<string, Label>();

export function labelOf(name: string): Label {
  if (name.length > MAX_NAME_LENGTH) return labelOf(name.slice(-MAX_NAME_LENGTH));
  let label = remembered.get(name);
  if (!label) {
    if (remembered.size >= MAX_REMEMBERED) remembered.clear();
    label = classify(name);
    remembered.set(name, label);
  }
  return label;
}

function classify(name: string): Label {
  if (SECRET.test(name)) return 'secret';
  if (TOKEN.test(name)) return 'token';
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[ -]/g, '_').toLowerCase();
  if (PHONE.test(words)) return 'phone';
  if (PERSONAL.test(words)) return 'personal';
  return KEY.test(words) ? 'key' : 'other';
}

/** The items of a list such as `rows` have no name of their own; those of `phones` or `ids` do. */
export function labelOfItems(list: Label | undefined): Label | undefined {
  return list === 'other' ? undefined : list;
}

/** A number with any other name is a quantity or a key, whatever its digits. */
export function mayBePersonalNumber(label: Label | undefined): boolean {
  return label === undefined || label === 'phone' || label === 'personal';
}

/** In a table of `columns` and `rows`, a cell has the name of its column. */
export function labelsOfColumns(table: unknown): Label[] | undefined {
  const { columns } = table as { columns?: unknown };
  return Array.isArray(columns) ? columns.map((name) => labelOf(String(name))) : undefined;
}
