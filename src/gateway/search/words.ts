import { stemmer } from 'stemmer';

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー`;
/**
 * A run of a script that is written without spaces, or else one word of prose or of an identifier.
 * A bare number is a value for a tool, and says nothing about which.
 */
const PIECES = new RegExp(
  String.raw`([${UNSPACED}]+)|(?:\p{Lu}+s?(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+)\p{N}*|(?:(?![${UNSPACED}])[\p{L}\p{M}])+`,
  'gu',
);

/** Words of grammar and of asking. Rare in tools' descriptions, they would count for much in a request. */
const FUNCTION_WORDS = new Set(
  `a about also am an and any anything are as at be because been being both but by can could d did do does doing don
   either for from going had has have having he hello her here hey hi him his how i if in into is it its just kindly
   let like ll m may maybe me might must my myself need of ok okay on or our please quite rather re really s shall she
   should so some someone something sure t than thank thanks that the their them then there these they this those to
   too us ve very want was we well were what when where whether which while who why will wish with would yes you your
   的 了 吗 呢 吧 啊 我 你 您 他 她 它 们 请 把 是 在 和 与 或 想 要 帮 给 一下 一个 这 那 这个 那个 我想 我要 帮我`.split(
    /\s+/,
  ),
);

const MAX_REMEMBERED = 50_000;
const stems = new Map<string, string>();
let segmenter: Intl.Segmenter | undefined;

/** The terms by which a text is indexed and searched. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const [piece, unspaced] of text.normalize('NFKC').matchAll(PIECES)) {
    if (unspaced) terms.push(...unspacedTerms(unspaced));
    else {
      const word = piece.toLowerCase();
      if (!FUNCTION_WORDS.has(word)) terms.push(stemOf(word));
    }
  }
  return terms;
}

function stemOf(word: string): string {
  let stem = stems.get(word);
  if (stem === undefined) {
    stem = stemmer(word);
    if (stems.size < MAX_REMEMBERED) stems.set(word, stem);
  }
  return stem;
}

/** Pairs of characters too, since a dictionary may split one word differently in a query and in a description. */
function unspacedTerms(run: string): string[] {
  segmenter ??= new Intl.Segmenter('zh', { granularity: 'word' });
  const words = Array.from(segmenter.segment(run), ({ segment }) => segment).filter(
    (word) => !FUNCTION_WORDS.has(word),
  );
  const characters = [...run];
  const pairs = characters.slice(1).map((character, index) => characters[index] + character);
  return [...words, ...pairs.filter((pair) => !FUNCTION_WORDS.has(pair))];
}
