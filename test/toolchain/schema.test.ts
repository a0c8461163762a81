import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { toJsonSchema } from '../../src/core/schema.ts';
import { BUILTIN_NAMES, loadBuiltin } from '../../src/toolchain/builtin-names.ts';
import { configSchema, entrySchemas } from '../../src/toolchain/config/schema.ts';
import { fromRoot } from '../support/files.ts';

const describeSchema = (schema) => toJsonSchema(schema, 'input', 'The config');
const reference = (name) => ({ $ref: `#/$defs/${name}` });

async function publishedSchema() {
  const root = describeSchema(configSchema);
  const { builtin, ...others } = Object.fromEntries(
    Object.entries(entrySchemas).map(([kind, schema]) => [kind, describeSchema(schema)]),
  );
  const { builtin: names, ...common } = builtin.properties;
  const ownKeys = ({ properties }) =>
    Object.fromEntries(Object.entries(properties).filter(([key]) => !(key in common)));

  const kinds = Object.values(others).map((kind) => ({ properties: ownKeys(kind), required: kind.required }));
  for (const name of BUILTIN_NAMES) {
    const { settings } = await loadBuiltin(name);
    const { properties, required = [] } = describeSchema(settings);
    const builtinKey = { const: name, description: names.description };
    kinds.push({ properties: { builtin: builtinKey, ...properties }, required: ['builtin', ...required] });
  }
  const url = kinds.find((kind) => kind.required[0] === 'url').properties.url;
  delete url.format; // It may be "${VAR}".
  for (const key of ['mcpServers', 'servers']) root.properties[key].additionalProperties = reference('entry');
  const entry = { type: 'object', properties: common, anyOf: kinds };
  return { $schema: root.$schema, title: 'mcpwright config', ...root, $defs: { entry } };
}

// After a change to a config's keys, run: npx vitest run test/toolchain/schema.test.ts --update
it('has the current schema of the config in schema.json', async () => {
  const biome = [
    fromRoot('node_modules/@biomejs/biome/bin/biome'),
    'format',
    '--stdin-file-path=schema.json',
  ];
  const input = JSON.stringify(await publishedSchema(), null, 2);
  const formatted = execFileSync(process.execPath, biome, { input, encoding: 'utf8', cwd: fromRoot('.') });
  await expect(formatted).toMatchFileSnapshot(fromRoot('schema.json'));
});
