/** One piece of a word in which a shell finds nothing to expand, redirect or chain. */
const PIECE = String.raw`[\p{L}\p{M}\p{N}_@%+=:,./-]|'[^'\n]*'|"[^"$\x60\\!\n]*"`;
const PLAIN = new RegExp(`^(?:[ \\t]|${PIECE})+$`, 'u');
const WORD = new RegExp(`(?:${PIECE})+`, 'gu');

/** The arguments of a command that is one program and literal words; `undefined` for any other. */
export function plainArgv(command: string): string[] | undefined {
  if (!PLAIN.test(command.trim())) return undefined;
  return command.match(WORD)?.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}

export function isAllowed(command: string, allowCommands: readonly string[]): boolean {
  const argv = plainArgv(command) ?? [];
  return allowCommands.some((entry) => plainArgv(entry)?.every((word, index) => word === argv[index]));
}
