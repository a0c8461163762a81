import { extname } from 'node:path';
import { lookup } from 'mrmime';

/** The images that models take, and PDF, which may start like text. */
const SIGNATURES: [start: RegExp, type: string][] = [
  [/^\x89PNG\r\n/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8[79]a/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
  [/^%PDF-\d/, 'application/pdf'],
];

/** The registry has no types for source code, or takes its endings for something else: .ts is a video. */
const SOURCE_TYPES = new Map(
  Object.entries({
    typescript: 'ts tsx mts cts',
    python: 'py pyi',
    rust: 'rs',
    go: 'go',
    java: 'java',
    c: 'c h',
    'c++': 'cc cpp hpp',
    ruby: 'rb',
    shellscript: 'sh bash',
  }).flatMap(([language, endings]) =>
    endings.split(' ').map((ending) => [`.${ending}`, `text/x-${language}`]),
  ),
);

export function typeByContent(bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, 12);
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}

export function typeByName(path: string): string | undefined {
  const ending = extname(path).toLowerCase();
  return SOURCE_TYPES.get(ending) ?? (/^\.[a-z\d]{1,8}$/.test(ending) ? lookup(ending) : undefined);
}

export function textType(path: string): string {
  const type = typeByName(path);
  return type && /^text\/|json|xml|yaml|toml|sql/.test(type) ? type : 'text/plain';
}

export function binaryType(path: string): string {
  const type = typeByName(path);
  return type && !type.startsWith('text/') ? type : 'application/octet-stream';
}
