export const TREE_URI = 'workspace://tree';
export const FILE_TEMPLATE = 'file://workspace/{path}';

export function fileUri(path: string): string {
  return `file://workspace/${path.split('/').map(encodeURIComponent).join('/')}`;
}
