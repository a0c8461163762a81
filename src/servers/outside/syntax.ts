import { type JSONVisitor, parse, printParseErrorCode, visit } from 'jsonc-parser';

/** Names what a chat window, a web page or a Chinese keyboard has left where JSON or YAML has its syntax. */
export function strayAt(text: string): string | undefined {
  if (/^\s*```/.test(text)) return 'This is a Markdown code fence. Remove both fence lines.';
  const [, stray] = /^[ \t-]*[\w$]*:?([，：“”\u00a0\u3000])/.exec(text) ?? [];
  if (!stray) return undefined;
  return /\s/.test(stray)
    ? 'It has a no-break or full-width space. Use a plain space.'
    : `${stray} is full-width or curly punctuation. Use plain ASCII.`;
}

const LENIENT = { allowTrailingComma: true };

/** Shows JSON, which may have comments and trailing commas, to `visitor`, and names the first mistake. */
export function walkJson(
  text: string,
  visitor: JSONVisitor,
  mistake: (line: number, problem: string) => Error,
): void {
  const onError: JSONVisitor['onError'] = (code, offset, length, line, column) => {
    const problem = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
    const fallback = `This is not valid JSON: ${problem.toLowerCase()} at column ${column + 1}.`;
    throw mistake(line + 1, strayAt(text.slice(offset, offset + length)) ?? fallback);
  };
  visit(text, { ...visitor, onError }, LENIENT);
}

/** `check` runs only for text that is not plain JSON, since it is much slower. */
export function parseJson(text: string, check?: () => void): unknown {
  try {
    return JSON.parse(text);
  } catch {
    check?.();
    return parse(text, [], LENIENT);
  }
}
