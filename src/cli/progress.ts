import type { LogEntry, Progress } from '../core/service.ts';
import { note, oneLine, tint } from './output.ts';

const BAR_WIDTH = 20;
const ERASE_LINE = '\r\u001b[K';

interface Display {
  progress(update: Progress): void;
  log(entry: LogEntry): void;
  /** Erases the progress line, before anything else is written. */
  clear(): void;
}

/** Shows what a call reports on stderr: progress on a terminal only, log messages anywhere. */
export function createDisplay(): Display {
  let shown = '';
  function show(line: string): void {
    if (line === shown || !process.stderr.isTTY || process.env.TERM === 'dumb') return;
    shown = line;
    process.stderr.write(ERASE_LINE + line);
  }
  return {
    progress({ progress, total, message = '' }) {
      const amount = total && total > 0 ? bar(Math.min(Math.max(progress / total, 0), 1)) : progress;
      show(oneLine(`${amount} ${message}`, (process.stderr.columns || 80) - 1));
    },
    log({ level, data }) {
      if (level === 'debug') return;
      show('');
      note(tint('dim', oneLine(`${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`)));
    },
    clear: () => show(''),
  };
}

function bar(share: number): string {
  return `[${'#'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '.')}] ${Math.floor(share * 100)}%`;
}
