export const USER_ERROR_STATUS = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  suspended: 403,
  not_found: 404,
  conflict: 409,
  expired: 410,
  moved: 410,
  stale: 412,
  too_large: 413,
  unsupported_media_type: 415,
  rate_limited: 429,
  spent: 429,
  bad_setting: 503,
  unavailable: 503,
} as const;

export type UserErrorCode = keyof typeof USER_ERROR_STATUS;

/** A request that cannot be met. Its message says why and is shown to whoever asked. */
export class UserError extends Error {
  readonly code: UserErrorCode;
  /** In how many seconds the same request may succeed, if that is known. */
  readonly retryAfter: number | undefined;

  constructor(code: UserErrorCode, message: string, retryAfter?: number) {
    super(message);
    this.code = code;
    this.retryAfter = retryAfter;
  }
}
