/** Steps of the interpreter. A clock cannot be the limit, since Cloudflare's stands still during CPU work. */
export const FUEL = 300_000_000;
/** An account earns one run's worth of fuel in this time, and can save up `SAVED_RUNS` of them. */
export const REFILL_MS = 20_000;
export const SAVED_RUNS = 3;
export const MEMORY_MB = 32;
export const STACK_BYTES = 256 * 1024;
/** Of the console's output, and again of the value. */
export const MAX_OUTPUT_LENGTH = 50_000;
