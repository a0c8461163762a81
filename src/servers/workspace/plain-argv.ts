/** One piece of a word in which a shell finds nothing to expand, redirect or chain. */
const PIECE = String.raw`[\p{L}\p{M}\p{N}_@%+=:,./-]|'[^'\n]*'|"[^"$\x60\\!\n]*"`;

/** The arguments of a command that is one program and literal words; `undefined` for any other. */
export function plainArgv(command: string): string[] | undefined {
  // Made here, since the classes of all letters would slow the start.
  const word = new RegExp(`(?:${PIECE})+`, 'gu');
  if (!/^[ \t]*$/.test(command.trim().replace(word, ''))) return undefined;
  return command.match(word)?.map((each) => each.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}

export function isAllowed(command: string, allowCommands: readonly string[]): boolean {
  const argv = plainArgv(command) ?? [];
  return allowCommands.some((entry) => plainArgv(entry)?.every((word, index) => word === argv[index]));
}
