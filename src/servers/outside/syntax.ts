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

/** Parses JSON that may have comments and trailing commas, after showing it to `visitor`. */
export function walkJson(
  text: string,
  visitor: JSONVisitor,
  mistake: (line: number, problem: string) => Error,
): unknown {
  const options = { allowTrailingComma: true };
  const onError: JSONVisitor['onError'] = (code, offset, length, line, column) => {
    const problem = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
    const fallback = `This is not valid JSON: ${problem.toLowerCase()} at column ${column + 1}.`;
    throw mistake(line + 1, strayAt(text.slice(offset, offset + length)) ?? fallback);
  };
  visit(text, { ...visitor, onError }, options);
  return parse(text, [], options);
}
