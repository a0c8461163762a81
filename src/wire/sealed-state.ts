import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { RequestError } from '../core/errors.ts';
import { digest, type Json } from '../core/json.ts';
import type { Call, Method } from '../core/service.ts';

/** How long a person has to answer a question. */
export const ANSWER_TIME_MS = 30 * 60_000;

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** State that passes through the client is encrypted, and opens only for the same caller and request. */
export function seal(key: Buffer, call: Call<Method>, resume: Json): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, key, iv).setAAD(binding(call));
  const plain = JSON.stringify({ expires: Date.now() + ANSWER_TIME_MS, resume });
  const body = Buffer.concat([cipher.update(plain), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), body]).toString('hex');
}

export function unseal(key: Buffer, call: Call<Method>, sealed: string): Json {
  try {
    const bytes = Buffer.from(sealed, 'hex');
    // Decoding stops silently at the first stray character.
    if (bytes.length * 2 !== sealed.length) throw new Error('Not hex.');
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAAD(binding(call)).setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    const plain = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
    const { expires, resume } = JSON.parse(plain.toString());
    if (expires < Date.now()) throw new Error('Expired.');
    return resume;
  } catch (cause) {
    throw new RequestError('The requestState has expired, or belongs to another request.', {
      hint: 'Make the call again without it.',
      data: { reason: 'invalid_request_state' },
      cause,
    });
  }
}

function binding({ caller, method, params }: Call<Method>): Buffer {
  const { name, uri, arguments: given = {} } = params as Record<string, unknown>;
  return Buffer.from(digest([caller.id, method, name ?? uri, given]));
}
