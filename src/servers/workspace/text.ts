import iconv from 'iconv-lite';
import { ToolError } from '../../core/errors.ts';
import { inSlices, joinText } from '../project/slices.ts';

/** How a file stores its text. */
export interface Format {
  encoding: string;
  /** The byte order mark, or no bytes. */
  mark: Buffer;
}

/** Enough of a file's start to tell its format. */
export const SAMPLE_BYTES = 8192;
export const PLAIN: Format = { encoding: 'utf-8', mark: Buffer.alloc(0) };
const MARKED: Format[] = [
  { encoding: 'utf-8', mark: Buffer.from([0xef, 0xbb, 0xbf]) },
  { encoding: 'utf-32le', mark: Buffer.from([0xff, 0xfe, 0, 0]) },
  { encoding: 'utf-16le', mark: Buffer.from([0xff, 0xfe]) },
  { encoding: 'utf-16be', mark: Buffer.from([0xfe, 0xff]) },
];
const ASCII = 'a-Z+\n';

/** `undefined` for a binary file. A byte order mark wins over the encoding that was asked for. */
export function formatOf(sample: Buffer, asked: string | undefined): Format | undefined {
  const marked = MARKED.find(({ mark }) => sample.subarray(0, mark.length).equals(mark));
  if (marked) return marked;
  const hasNul = sample.subarray(0, SAMPLE_BYTES).includes(0);
  if (asked === undefined) return hasNul ? undefined : PLAIN;
  const encoding = asked.trim().toLowerCase();
  const isWide = /^utf-?16-?[lb]e$/.test(encoding) && (hasNul || sample.length === 0);
  // Any other encoding would turn plain text into something that is neither readable nor redacted.
  if (!isWide && !(iconv.encodingExists(encoding) && iconv.decode(Buffer.from(ASCII), encoding) === ASCII)) {
    throw new ToolError(`${JSON.stringify(asked)} is not an encoding that this file can have.`, {
      hint: 'Leave it out, or use one such as gb18030, big5, shift_jis, euc-kr or windows-1252.',
      code: 'encoding',
    });
  }
  return hasNul && !isWide ? undefined : { ...PLAIN, encoding };
}

/** Decodes the bytes after the mark, chunk by chunk; no chunk ends the text. Never gives garbled text. */
export function decoderFor({ encoding }: Format, path: string): (chunk?: Buffer) => string {
  const decoder = iconv.getDecoder(encoding, { fatal: true, stripBOM: false });
  return (chunk) => {
    try {
      return (chunk ? decoder.write(chunk) : decoder.end()) ?? '';
    } catch (cause) {
      throw new ToolError(`${path} is not valid ${encoding.toUpperCase()} text.`, {
        hint: 'Pass its encoding to read_file, edit_file or write_file in the "encoding" argument: gb18030 for Chinese (GBK), or big5, shift_jis, euc-kr or windows-1252.',
        code: 'encoding',
        cause,
      });
    }
  };
}

/** The text of a file's bytes. Without `isWhole`, they may end inside a character. */
export async function decode(bytes: Buffer, format: Format, path: string, isWhole = true): Promise<string> {
  const next = decoderFor(format, path);
  return joinText([...(await inSlices(bytes.subarray(format.mark.length), next)), isWhole ? next() : '']);
}

/** For text that is looked at and not shown. */
export function decodeLoosely(bytes: Buffer, { encoding }: Format): string {
  return iconv.decode(bytes, encoding, { stripBOM: false });
}

/** Whether lines end as on old Macs, and in Excel's "Macintosh CSV". */
export function hasBareCr(text: string): boolean {
  return !text.includes('\n') && text.includes('\r');
}

export const BARE_CR_NOTE =
  '[A carriage return with no line feed, as old Macs write, does not count as the end of a line.]';

export function newlineOf({ encoding }: Format): Buffer {
  return iconv.encode('\n', encoding);
}

/** The bytes of a whole file. */
export async function encode(text: string, format: Format, path: string): Promise<Buffer> {
  return Buffer.concat([
    format.mark,
    ...(await inSlices(text, (slice) => encodeExactly(slice, format, path))),
  ]);
}

function encodeExactly(text: string, format: Format, path: string): Buffer {
  const bytes = iconv.encode(text, format.encoding);
  if (decodeLoosely(bytes, format) === text) return bytes;
  const lost = [...new Set(text)].find(
    (each) => decodeLoosely(iconv.encode(each, format.encoding), format) !== each,
  );
  throw new ToolError(`${path} is in ${format.encoding}, which has no character ${JSON.stringify(lost)}.`, {
    hint: 'Nothing was changed. Leave the character out; for a GBK file, the encoding gb18030 has them all.',
    code: 'encoding',
  });
}

export function notText(path: string): ToolError {
  return new ToolError(`${path} is a binary file, not text.`, {
    hint: 'If it is UTF-16 without a byte order mark, pass the "encoding" utf-16le. To replace it, delete it first.',
    code: 'binary',
  });
}
