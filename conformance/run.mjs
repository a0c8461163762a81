// npm run conformance [-- PART…]: the official judges against the built package.
import { prepare } from '../scripts/lib/project.mjs';

const PARTS = ['server', 'gateway', 'client', 'inspector'];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
prepare('conformance');
for (const part of chosen) await import(`./${part}.mjs`);
