import { isUtf8 } from 'node:buffer';
import { isObject } from '../../core/json.ts';
import { parseJson, strayAt, walkJson } from '../outside/syntax.ts';
import type { Source } from './document.ts';
import type { OpenApiDocument } from './openapi.ts';

/** Both are more than a real document of the largest size has. */
const MAX_BRACKETS = 3_000_000;
const MAX_VALUES = 20_000_000;
const FILE_REFERENCE = /\$ref["']?\s*:\s*["']?(?!https?:)[\p{Letter}\w./]/u;

export function hasOtherFiles({ bytes, file }: Source): boolean {
  return file !== undefined && FILE_REFERENCE.test(new TextDecoder().decode(bytes));
}

export async function parseDocument(source: Source): Promise<OpenApiDocument> {
  if (!isUtf8(source.bytes)) throw new Error('It is not UTF-8 text. Save it as UTF-8.');
  const text = new TextDecoder().decode(source.bytes);
  if (text.trim() === '') throw new Error('It is empty.');
  if (countBrackets(text) > MAX_BRACKETS)
    throw new Error(`It has more than ${MAX_BRACKETS} objects and lists.`);
  const isJson = /^\s*(\{|\/[/*])/.test(text);
  const check = (): void => walkJson(text, {}, (line, problem) => new Error(`Line ${line}: ${problem}`));
  const document = checkVersion(isJson ? parseJson(text, check) : await parseYaml(text));
  if (source.file && hasOtherFiles(source)) {
    const { bundle } = await import('@apidevtools/json-schema-ref-parser');
    await bundle(source.file, document, { resolve: { http: false } });
  }
  if (isJson || countValues(document, new Map()) <= MAX_VALUES) return document;
  throw new Error('Its YAML anchors hold themselves, or multiply without bound. Use $ref in their place.');
}

async function parseYaml(text: string): Promise<unknown> {
  const { load, CORE_SCHEMA, types, YAMLException } = (await import('js-yaml')) as Yaml;
  try {
    // The default schema would turn an example such as 2026-01-31 into a Date.
    return load(text, { schema: CORE_SCHEMA.extend({ implicit: [types.merge] }) });
  } catch (error) {
    if (!(error instanceof YAMLException) || !error.mark) throw error;
    // YAML takes a stray character for text, and stumbles only on the next line.
    const { line } = error.mark;
    const lines = text.split(/\r\n?|\n/, line + 1);
    const stray = [line, line - 1].find((index) => strayAt(lines[index] ?? ''));
    if (stray === undefined) throw new Error(`Line ${line + 1}: This is not valid YAML: ${error.reason}.`);
    throw new Error(`Line ${stray + 1}: ${strayAt(lines[stray] ?? '')}`);
  }
}

type Yaml = typeof import('js-yaml') & { types: { merge: import('js-yaml').Type } };

function checkVersion(document: unknown): OpenApiDocument {
  const { openapi, swagger } = isObject(document) ? document : { openapi: undefined, swagger: undefined };
  if (/^3(\.|$)/.test(String(openapi))) return document as OpenApiDocument;
  if (swagger)
    throw new Error('It is Swagger 2.0. Convert it to OpenAPI 3, for example with swagger2openapi.');
  throw new Error('It has no "openapi" field with the version 3.0 or 3.1.');
}

function countBrackets(text: string): number {
  let count = 0;
  for (const pattern = /[[{]/g; count <= MAX_BRACKETS && pattern.test(text); ) count++;
  return count;
}

/** With each anchor written out wherever it is used. */
function countValues(node: unknown, counted: Map<object, number>): number {
  if (typeof node !== 'object' || node === null) return 1;
  const known = counted.get(node);
  if (known) return known;
  counted.set(node, Number.POSITIVE_INFINITY);
  let count = 1;
  for (const member of Object.values(node)) count += countValues(member, counted);
  counted.set(node, count);
  return count;
}
