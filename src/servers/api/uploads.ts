import { randomUUID } from 'node:crypto';
import { lookup } from 'mrmime';
import { isObject } from '../../core/json.ts';
import { nameMatcher } from '../../core/names.ts';
import type { JsonSchema } from '../../core/schema.ts';
import { invalid } from './arguments.ts';
import type { BodyPlan } from './inputs.ts';
import { asText, percentEncode } from './styles.ts';

const ANY_BYTES = 'application/octet-stream';

/** A file as an argument. A binary reply has this form too, so it can be sent on. */
export const UPLOAD: JsonSchema = {
  anyOf: [
    { type: 'string', description: 'Its text.' },
    {
      type: 'object',
      properties: {
        base64: { type: 'string', description: 'Its bytes. Give this or text.' },
        text: { type: 'string' },
        filename: { type: 'string', maxLength: 255 },
        contentType: { type: 'string', pattern: '^[!-~]+/[ -~]+$', maxLength: 255 },
      },
    },
  ],
};

interface Upload {
  base64?: string;
  text?: string;
  filename?: string;
  contentType?: string;
}

interface Encoded {
  body: Buffer;
  type: string;
}

/** `declared` is the document's list of media types, which can have ranges such as `image/*`. */
export function readUpload(
  argument: string,
  given: unknown,
  declared = '*/*',
): Encoded & { filename: string } {
  const { base64, text, filename, contentType }: Upload = isObject(given) ? given : { text: asText(given) };
  if ((base64 === undefined) === (text === undefined))
    throw invalid(`${argument} needs one of base64 and text.`);
  const types = declared.split(/, */);
  const wanted = contentType ?? lookup(filename ?? '');
  const isTaken = wanted && nameMatcher(types.map(withoutParameters))(withoutParameters(wanted));
  if (contentType && !isTaken && !types.includes(ANY_BYTES))
    throw invalid(`${argument} must be ${declared}.`);
  return {
    body: base64 === undefined ? Buffer.from(text ?? '') : decodeBase64(argument, base64),
    type: isTaken ? wanted : (types.find((type) => !type.includes('*')) ?? ANY_BYTES),
    filename: filename || argument,
  };
}

function withoutParameters(type: string): string {
  return type.replace(/ *;.*/, '').toLowerCase();
}

/** Node skips what is not base64, and would send a damaged file. */
function decodeBase64(argument: string, given: string): Buffer {
  const text = given.replace(/^data:[^,]*;base64,/, '').replace(/\s/g, '');
  const bytes = Buffer.from(text, 'base64');
  const isWhole = bytes.length === Buffer.byteLength(text, 'base64') && text.length % 4 !== 1;
  if (isWhole && Buffer.byteLength(text) === text.length) return bytes;
  throw invalid(`${argument}.base64 is not valid base64.`);
}

/** `FormData` cannot give a type to a part that is no file, and OpenAPI has an object sent as JSON. */
export function encodeMultipart(
  fields: Record<string, unknown>,
  { mediaType, files, encoding }: BodyPlan,
): Encoded {
  const boundary = randomUUID();
  const quote = (name: string): string => `"${name.replace(/["\\\p{Cc}]/gu, percentEncode)}"`;

  function partOf(name: string, value: unknown): (string | Buffer)[] {
    const declared = encoding[name]?.contentType;
    const file = files.includes(name) ? readUpload(name, value, declared) : undefined;
    const type = file?.type ?? declared ?? (isObject(value) ? 'application/json' : undefined);
    const names = `name=${quote(name)}${file ? `; filename=${quote(file.filename)}` : ''}`;
    const head = `Content-Disposition: form-data; ${names}\r\n${type ? `Content-Type: ${type}\r\n` : ''}`;
    return [`--${boundary}\r\n${head}\r\n`, file?.body ?? asText(value), '\r\n'];
  }

  const parts = Object.entries(fields).flatMap(([name, field]) =>
    [field ?? []].flat().flatMap((value) => partOf(name, value)),
  );
  return {
    body: Buffer.concat(
      [...parts, `--${boundary}--\r\n`].map((piece) =>
        typeof piece === 'string' ? Buffer.from(piece) : piece,
      ),
    ),
    type: `${withoutParameters(mediaType)}; boundary=${boundary}`,
  };
}
