// The driver cuts text at a NUL and garbles bytes that are not valid, so text is fetched as hexadecimal.

/** The same query, with each text value spelled in hexadecimal. */
export function withTextAsHex(sql: string, columnCount: number): string {
  const names = Array.from({ length: columnCount }, (_, index) => `c${index}`);
  const values = names.map((name) => `iif(typeof(${name}) = 'text', hex(cast(${name} as blob)), ${name})`);
  // An OFFSET keeps SQLite from copying each expression, such as random(), to every place that names it.
  return `with mcpwright_result(${names.join()}) as (${sql}\n)
    select ${values.join()} from (select * from mcpwright_result limit -1 offset 0)`;
}

/** Reads a value of such a query. What is not text in the database's encoding stays bytes. */
export function hexReader(encoding: string): (value: unknown) => unknown {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  return (value) => {
    if (typeof value !== 'string') return value;
    const bytes = Buffer.from(value, 'hex');
    try {
      return decoder.decode(bytes);
    } catch {
      return bytes;
    }
  };
}
