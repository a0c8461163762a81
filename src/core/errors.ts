interface ErrorDetails {
  /** What to do next. */
  hint?: string | undefined;
  cause?: unknown;
}

const KIND = Symbol.for('mcpwright.error');

/** An error whose message is written for its reader. Any other error is a fault, and its text is withheld. */
export abstract class ExplainedError extends Error {
  readonly hint: string | undefined;

  constructor(kind: string, message: string, details: ErrorDetails) {
    super(message, 'cause' in details ? { cause: details.cause } : undefined);
    this.name = kind;
    this.hint = details.hint;
    Object.defineProperty(this, KIND, { value: kind });
  }

  /** The message and the next step together. */
  get explanation(): string {
    return this.hint ? `${this.message} ${this.hint}` : this.message;
  }
}

// A user's module may load a copy of this package other than the one that serves it.
function recognizeAcrossCopies(errorClass: object, kind?: string): void {
  Object.defineProperty(errorClass, Symbol.hasInstance, {
    value(this: object & { prototype: object }, value: unknown): boolean {
      if (typeof value !== 'object' || value === null) return false;
      if (this !== errorClass) return Object.prototype.isPrototypeOf.call(this.prototype, value);
      return kind ? Reflect.get(value, KIND) === kind : KIND in value;
    },
  });
}

interface ToolErrorDetails extends ErrorDetails {
  /** A short name for programs, such as `not_found`. */
  code?: string | undefined;
  /** The fault may pass by itself, so a read or an idempotent tool is tried again. */
  retryable?: boolean | undefined;
}

/** A failure that the model should read and act on. */
export class ToolError extends ExplainedError {
  readonly code: string;
  readonly retryable: boolean;

  constructor(message: string, details: ToolErrorDetails = {}) {
    super('ToolError', message, details);
    this.code = details.code ?? 'failed';
    this.retryable = details.retryable ?? false;
  }
}

export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

/** A request that has no result: it becomes a JSON-RPC error. */
export class RequestError extends ExplainedError {
  readonly code: number;
  readonly data: unknown;

  constructor(message: string, details: ErrorDetails & { code?: number; data?: unknown } = {}) {
    super('RequestError', message, details);
    this.code = details.code ?? INVALID_PARAMS;
    this.data = details.data;
  }
}

/** A mistake in a command, a config or a server's definition. The command line exits with 2. */
export class UsageError extends ExplainedError {
  constructor(message: string, details: ErrorDetails = {}) {
    super('UsageError', message, details);
  }
}

recognizeAcrossCopies(ExplainedError);
recognizeAcrossCopies(ToolError, 'ToolError');
recognizeAcrossCopies(RequestError, 'RequestError');
recognizeAcrossCopies(UsageError, 'UsageError');

export function messageOf(error: unknown): string {
  if (error instanceof ExplainedError) return error.explanation;
  return error instanceof Error ? error.message : String(error);
}
