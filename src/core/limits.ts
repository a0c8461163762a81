export const MiB = 1024 * 1024;

export const MAX_MESSAGE_BYTES = 16 * MiB;
/** The official clients drop a stdio connection at 10 MiB. */
export const MAX_REPLY_BYTES = 9 * MiB;
export const MAX_DEPTH = 128;
export const MAX_URI_LENGTH = 8192;
/** Node fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
