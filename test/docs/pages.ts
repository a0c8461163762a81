import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { fromRoot } from '../support/files.ts';

export interface Block {
  page: string;
  /** `page:line`, for messages. */
  place: string;
  language: string;
  code: string;
  /** The file that a first line such as `// src/server.ts` names. */
  file?: string;
  /** The `text` block right after a `sh` block, which shows its output. */
  shown?: string;
}

const markdownIn = (folder: string) =>
  readdirSync(fromRoot(folder || '.'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => folder + name);

export const PAGES = [
  ...['', 'docs/', 'examples/'].flatMap(markdownIn),
  ...readdirSync(fromRoot('examples'))
    .map((name) => `examples/${name}/README.md`)
    .filter((page) => existsSync(fromRoot(page))),
];

export const read = (page: string) => readFileSync(fromRoot(page), 'utf8').replaceAll('\r\n', '\n');

const FENCE = /^( *)(`{3,}|~{3,})(\w*).*\n([\s\S]*?)^ *\2$/gm;

export const proseOf = (page: string) => read(page).replace(FENCE, '');

export function blocksOf(page: string): Block[] {
  const text = read(page);
  const blocks: Block[] = [];
  let end = 0;
  for (const { 0: whole, 1: indent, 3: language, 4: body, index } of text.matchAll(FENCE)) {
    const code = body.replace(new RegExp(`^${indent}`, 'gm'), '');
    const above = text.slice(end, index).trim() === '' ? blocks.at(-1) : undefined;
    end = index + whole.length;
    if (language === 'text' && above?.language === 'sh') {
      above.shown = code;
      continue;
    }
    const place = `${page}:${text.slice(0, index).split('\n').length}`;
    blocks.push({ page, place, language, code, file: /^\/\/ (\S+\.\w+)\n/.exec(code)?.[1] });
  }
  return blocks;
}

export const commandsOf = ({ code }: Block) =>
  code
    .replace(/\\\n\s*/g, '')
    .replace(/(^|\s+)#.*/gm, '')
    .split(/\n| && /)
    .filter((command) => command.trim() !== '');

/** The words of a command, up to a pipe or a redirection. */
export function wordsOf(command: string) {
  const words: string[] = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const end = words.findIndex((word) => /^[|<>]/.test(word));
  return words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/(["'])(.*?)\1/g, '$2'));
}

/** Matches the output that a page shows. `…` stands for any text in a line, and alone for any lines. */
export function patternOf(shown: string) {
  const lines = shown
    .trim()
    .split('\n')
    .map((line) => {
      if (line === '…') return '(?:.*\\n)*';
      const literal = line.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
      return ` *${literal.replaceAll('…', '.*').replace(/ +/g, ' +')} *\\n`;
    });
  return new RegExp(`^${lines.join('')}$`);
}
