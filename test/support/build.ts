// Tests of the command line run the built package.
export { bundle as default } from '../../scripts/lib/project.mjs';
