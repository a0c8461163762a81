// Redaction: its speed on large results, its growth on awkward input, and its false hits on node_modules.
import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fromRoot } from '../../scripts/lib/project.mjs';
import { median, printTable } from '../lib/measure.mjs';
import { importSource, timed } from '../lib/source.mjs';

const { createCall, createRedactor, masksIn, redaction, server, tool } = await importSource(
  'redaction',
  `export { server, tool } from './src/author/index.ts';
   export { createCall } from './src/core/calls.ts';
   export { redaction } from './src/guards/redaction/index.ts';
   export { masksIn } from './src/core/mask.ts';
   export { createRedactor } from './src/guards/redaction/redactor.ts';`,
);

const KB = 1000;
const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const redactor = createRedactor();
redactor.addSecret('a-configured-secret');
const fill = (piece, size) => piece.repeat(Math.ceil(size / piece.length)).slice(0, size);

async function measure(result, personalData, runs) {
  const inner = server({
    name: 'bench',
    tools: { get: tool({ description: '', effect: 'read', run() {} }) },
  });
  const guard = redaction({ redactor, maskPersonalData: () => personalData });
  const service = guard({ ...inner, handle: async () => ({ kind: 'done', result }) });
  const samples = [];
  for (let run = 0; run < runs; run++) {
    samples.push(await timed(() => service.handle(createCall('tools/call', { name: 'get' }))));
    const reply = JSON.stringify(samples.at(-1).result);
    assert(!reply.includes(TOKEN) && reply.includes('[masked secret ghp_'));
  }
  return { cpu: median(samples.map(({ cpu }) => cpu)), stall: median(samples.map(({ stall }) => stall)) };
}

const asText = (text) => ({ content: [{ type: 'text', text: `${text}\n ${TOKEN}` }] });
function asRows(size) {
  const row = (id) => ({ id, name: '张伟', mobile: `138${10_000_000 + id}`, email: `u${id}@example.com` });
  const structuredContent = { rows: Array.from({ length: size / 80 }, (_, id) => row(id)), note: TOKEN };
  return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }], structuredContent };
}

const code = readFileSync(fromRoot('src/core/conform.ts'), 'utf8');
const RESULTS = {
  'source code': (size) => asText(fill(code, size)),
  'Chinese prose': (size) => asText(fill('今天下午三点开会，讨论 2027 年的预算。', size / 3)),
  'rows of customers': asRows,
};
const speeds = [['Result', 'secrets, CPU ms', 'with personal data', 'longest stall, ms']];
for (const [name, make] of Object.entries(RESULTS)) {
  for (const size of [100 * KB, 1000 * KB]) {
    const [secrets, all] = [await measure(make(size), false, 7), await measure(make(size), true, 7)];
    speeds.push([
      `${name}, ${size / KB} KB`,
      ...[secrets.cpu, all.cpu, all.stall].map((ms) => ms.toFixed(1)),
    ]);
  }
}
printTable(speeds);

const KEY = 'PRIVATE KEY-----';
const AWKWARD = [
  ...['a', '1', '1 ', '+1', '@', 'a@', 'a@a.', 'a.', 'eyJ', '-eyJ', 'eyJaaaaaaaaa.', 'sk-', 'ghp_'],
  ...['a://a:', '://a:a@', 'password', 'password=', 'password="', "token:'\\", 'Bearer ', '[masked '],
  ...[`-----BEGIN ${KEY}`, `-----END ${KEY}`, '13812345678 ', '4111 '],
];
const growth = [['Repeated input', '250 KB, CPU ms', '1 MB', 'growth (4 is linear)', 'longest stall, ms']];
for (const piece of AWKWARD) {
  const small = await measure(asText(fill(piece, 250 * KB)), true, 3);
  const large = await measure(asText(fill(piece, 1000 * KB)), true, 3);
  const figures = [small.cpu, large.cpu, large.cpu / small.cpu, large.stall];
  growth.push([JSON.stringify(piece), ...figures.map((figure) => figure.toFixed(1))]);
}
console.log();
printTable(growth);

// Set SHOW_HITS to see each one: some are real keys and passwords in the packages' own examples.
const tree = fromRoot('node_modules');
const totals = { files: 0, bytes: 0, filesHit: 0, hits: 0, numbers: 0 };
for (const entry of readdirSync(tree, { recursive: true, withFileTypes: true })) {
  const file = join(entry.parentPath, entry.name);
  const bytes = entry.isFile() && readFileSync(file);
  if (!bytes || !isUtf8(bytes) || bytes.includes(0)) continue;
  const masked = redactor.text(bytes.toString(), { keepCode: true, personalData: true });
  // Authors' e-mail addresses are real ones.
  const found = [...masksIn(masked)].filter(({ mask }) => !mask.includes('email'));
  const hits = found.filter(({ mask }) => mask.includes('secret')).length;
  totals.files++;
  totals.bytes += bytes.length;
  totals.filesHit += Math.sign(hits);
  totals.hits += hits;
  totals.numbers += found.length - hits;
  for (const { start, end } of process.env.SHOW_HITS ? found : []) {
    console.log(relative(tree, file), JSON.stringify(masked.slice(Math.max(start - 50, 0), end + 20)));
  }
}
console.log();
printTable([
  ['node_modules', 'MB', 'files with a secret masked', 'secrets masked', 'phones, ids and cards masked'],
  [
    `${totals.files} text files`,
    (totals.bytes / 1e6).toFixed(0),
    totals.filesHit,
    totals.hits,
    totals.numbers,
  ],
]);
