export const EXIT = {
  failed: 1,
  usage: 2,
  /** There is no credential, or it was refused. */
  denied: 3,
  unreachable: 4,
  /** A turn waits for approval. */
  waiting: 5,
  /** A turn was cut short or stopped. */
  incomplete: 6,
  interrupted: 130,
} as const;

/** Why a command did not succeed. The message says what to do about it. */
export class Failure extends Error {
  readonly kind: keyof typeof EXIT;
  /** The API's code for it, if it has one. */
  readonly code: string;

  constructor(kind: keyof typeof EXIT, message: string, code: string = kind) {
    super(message);
    this.kind = kind;
    this.code = code;
  }

  get exitCode(): number {
    return EXIT[this.kind];
  }
}

export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure("failed", error instanceof Error ? error.message : String(error));
}
