import { isBuiltin } from 'node:module';

const PACKAGE_NAME = /^(?=.{1,214}$)(?:@[a-z\d][a-z\d._-]*\/)?[a-z\d][a-z\d._-]*$/;
/** Names that npm refuses, and those of the scaffold's own dependencies, which it could not install. */
const TAKEN = ['node_modules', 'favicon.ico', 'mcpwright', 'typescript', 'vitest'];

/** The nearest thing to `text` that npm takes as a package's name. */
export function packageNameFrom(text: string): string {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const name = plain
    .replace(/[^a-z\d._]+/g, '-')
    .replace(/^[-._]+|[-._]+$/g, '')
    .slice(0, 200);
  if (name === '') return 'mcp-server';
  return problemWithName(name) ? `${name}-mcp` : name;
}

export function problemWithName(name: string): string | undefined {
  if (TAKEN.includes(name) || isBuiltin(name)) return `"${name}" is the name of another package.`;
  if (PACKAGE_NAME.test(name)) return undefined;
  return `${JSON.stringify(name)} is not a package name: npm takes lower-case letters, digits, "-", "_" and ".".`;
}
