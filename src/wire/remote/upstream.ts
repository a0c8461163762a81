import { milliseconds } from '../../core/duration.ts';
import { ToolError } from '../../core/errors.ts';
import { MAX_TIMER_MS } from '../../core/limits.ts';
import type { Log } from '../../core/log.ts';
import { hidePaths } from '../../core/paths.ts';
import { Secrets } from './secrets.ts';
import { defaultName, type RemoteOptions, type SignIn, type Target } from './target.ts';
import { Trail } from './trail.ts';

const TAIL_CHARACTERS = 2000;
const TAIL_LINES = 12;

/** One remote server's settings, and the one place where anything it says is cleared of secrets. */
export class Upstream {
  readonly target: Target;
  readonly name: string;
  readonly log: Log | undefined;
  readonly secrets: Secrets;
  readonly signIn: SignIn | undefined;
  readonly startTimeoutMs: number;
  readonly trail = new Trail();
  readonly #redactor: RemoteOptions['redactor'];
  #tail: string[] = [];

  constructor(target: Target, options: RemoteOptions) {
    this.target = target;
    this.name = options.name ?? defaultName(target);
    this.log = options.log;
    this.secrets = new Secrets(target);
    this.signIn = options.signIn;
    this.startTimeoutMs = Math.min(milliseconds(options.startTimeout ?? '60s'), MAX_TIMER_MS);
    this.#redactor = options.redactor;
  }

  addSecret(value: string | undefined): void {
    this.secrets.add(value);
    if (value) this.#redactor?.addSecret(value);
  }

  /** A line that the child wrote beside the protocol. */
  printed(stream: 'stdout' | 'stderr', text: string): void {
    const line = this.secrets.hide(text).trimEnd().slice(0, TAIL_CHARACTERS);
    this.log?.info(line, { server: this.name, stream });
    // Frames of a stack trace would push out the message above them.
    if (!/^\s+at /.test(line) && this.#tail.push(line) > TAIL_LINES) this.#tail.shift();
  }

  forgetOutput(): void {
    this.#tail = [];
  }

  /** The call was never sent. */
  unreachable(cause: string, hint: string, retryable = false): ToolError {
    const message = `The server "${this.name}" could not be reached: ${this.#describe(cause)}`;
    return new ToolError(message, { hint, code: 'unreachable', retryable });
  }

  /** The call was sent, and no usable reply came. */
  lost(cause: string, isRead: boolean): ToolError {
    const message = `The server "${this.name}" gave no result: ${this.#describe(cause)}`;
    const hint = isRead
      ? 'Try again.'
      : 'The outcome is unknown: the call may have taken effect, and was not sent again. Check before you repeat it.';
    return new ToolError(message, { hint, code: 'outcome_unknown', retryable: isRead });
  }

  #describe(cause: string): string {
    const told = hidePaths(this.secrets.hide(cause)).slice(0, 500).trimEnd();
    const reason = told.endsWith('.') ? told : `${told}.`;
    if (this.#tail.length === 0) return reason;
    return `${reason} Its last output:\n${hidePaths(this.#tail.join('\n')).slice(-TAIL_CHARACTERS)}\n(end of output)`;
  }
}
