import type { StandardSchemaV1 } from '@standard-schema/spec';
import { conformer } from '../core/conform.ts';
import { ToolError, UsageError } from '../core/errors.ts';
import { portableSchema } from '../core/portable-schema.ts';
import { describeIssues, type JsonSchema, listedSchema, type Schema } from '../core/schema.ts';

/** The arguments of a tool or a prompt: what is published, and how a call's are read. */
interface Input {
  published: JsonSchema & { type: 'object' };
  /** Gives a promise only where the schema does. */
  read(given: Record<string, unknown> | undefined): unknown;
}

const NO_INPUT: JsonSchema = { type: 'object', properties: {} };

/** `owner` is such as `tool "add"`. */
export function prepareInput(schema: Schema | undefined, owner: string): Input {
  const full = schema ? listedSchema(schema, 'input', `The input of ${owner}`) : NO_INPUT;
  const portable = portableSchema(full);
  if (portable.type !== 'object') {
    throw new UsageError(`The input of ${owner} is not an object.`, {
      hint: 'Arguments have names: use z.object({ value: … }), or a union of objects.',
    });
  }
  const conform = conformer(full);

  return {
    published: { properties: {}, ...portable, type: 'object' },
    read(given) {
      const { value, problems } = conform(given ?? {});
      const checked = schema ? schema['~standard'].validate(value) : { value };
      return checked instanceof Promise
        ? checked.then((late) => accepted(late, problems))
        : accepted(checked, problems);
    },
  };
}

function accepted(checked: StandardSchemaV1.Result<unknown>, problems: string[]): unknown {
  if (!checked.issues && problems.length === 0) return checked.value;
  const all = [...problems, ...describeIssues(checked.issues ?? [])];
  throw new ToolError(`Invalid arguments. ${all.join(' ')}`, {
    hint: 'Nothing was done; correct them and try again.',
    code: 'invalid_arguments',
  });
}
