export type Environment = Record<string, string | undefined>;

/** The names that a `.env` has put into `process.env`. */
let exported: string[] = [];

/** The real environment, over these values from a `.env`. */
export function environmentWith(dotenv: Record<string, string>): Environment {
  const real = Object.entries(process.env).filter(([name]) => !exported.includes(name));
  // Windows spells PATH as Path, and takes either.
  const upper = process.platform === 'win32' ? real.map(([name, value]) => [name.toUpperCase(), value]) : [];
  return { ...dotenv, ...Object.fromEntries(upper), ...Object.fromEntries(real) };
}

/** Shows a `.env` to the user's modules, in place of the one shown before. */
export function exportDotenv(dotenv: Record<string, string>): void {
  for (const name of exported) delete process.env[name];
  // The data folder and the store are in use before this, so they cannot move.
  exported = Object.keys(dotenv).filter(
    (name) => !(name in process.env) && !/^MCPWRIGHT_(HOME|STORE)$/.test(name),
  );
  for (const name of exported) process.env[name] = dotenv[name];
}
