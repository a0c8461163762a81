import { join } from 'node:path';
import { secretsAmong } from '../../core/secrets.ts';
import { readDotenv } from '../../toolchain/config/dotenv.ts';
import { readText } from '../../toolchain/config/text.ts';
import { isFile } from '../../toolchain/paths.ts';

/** A setting that a server reads from its environment. */
export interface Variable {
  name: string;
  description: string;
  isRequired: boolean;
  isSecret: boolean;
  default: string | undefined;
}

const ASSIGNMENT = /^(?:#\s*(?=[A-Z][A-Z\d_]*=)|export\s+)?(\w+)\s*=/;

/**
 * The settings that a project's `.env.example` declares, each described by the comment above it. `NAME=` is
 * required, `NAME=value` has a default, and `# NAME=` is optional. A secret's value is never a default.
 */
export async function readVariables(folder: string): Promise<Variable[]> {
  const file = join(folder, '.env.example');
  if (!isFile(file)) return [];
  const values = await readDotenv(file);
  const variables = new Map<string, Variable>();
  let comment: string[] = [];
  for (const line of readText(file)
    .split(/\r\n?|\n/)
    .map((each) => each.trim())) {
    const name = ASSIGNMENT.exec(line)?.[1];
    if (name && !variables.has(name)) {
      const value = values[name];
      const isSecret = secretsAmong({ [name]: value || 'unset' }).length > 0;
      const isRequired = value === '' || (value !== undefined && isSecret);
      const description = comment.join(' ').trim() || name;
      variables.set(name, {
        name,
        description,
        isRequired,
        isSecret,
        default: isRequired ? undefined : value,
      });
    }
    comment = !name && line.startsWith('#') ? [...comment, line.replace(/^#+\s*/, '')] : [];
  }
  return [...variables.values()];
}

/** This machine's values: the project's `.env`, under the declared variables of the environment. */
export async function localValues(folder: string, variables: Variable[]): Promise<Record<string, string>> {
  const file = join(folder, '.env');
  const exported = variables.flatMap(({ name }) => (process.env[name] ? [[name, process.env[name]]] : []));
  return { ...(isFile(file) && (await readDotenv(file))), ...Object.fromEntries(exported) };
}
