export * from './author/index.ts';
export { aroundAction, aroundTool, compose } from './core/around.ts';
