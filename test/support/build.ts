import { execFileSync } from 'node:child_process';

/** Tests of the command line run the built package. */
export default function build() {
  execFileSync(process.execPath, ['scripts/bundle.mjs'], { stdio: 'inherit' });
}
