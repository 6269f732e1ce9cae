// The platform knows nothing of assistants: the database, the agenda, guarded fetching, settings and errors.
// Code outside the kernel imports it only through this file.

export { emptyTables, noteRawWrite } from "./db/cache.ts";
export {
  type Database,
  openDatabase,
  paged,
  param,
  params,
  prepared,
  sqlList,
  upsertRow,
} from "./db/database.ts";
export { kv } from "./db/kv.ts";
export { kvTable } from "./db/tables.ts";
export { TimedOut, unlessAborted, withDeadline } from "./deadline.ts";
export { findClosestWord } from "./did-you-mean.ts";
export { Duration, durationMs, Interval } from "./duration.ts";
export { USER_ERROR_STATUS, UserError } from "./errors.ts";
export { parseFilePath, parseFolderPath } from "./file-path.ts";
export { hash, shortId } from "./hash.ts";
export { checkJsonLimits, MAX_BULK_VALUES, MAX_JSON_VALUES } from "./json-limits.ts";
export { logError, logInfo, withoutQuotations } from "./log.ts";
export { bulletList, inlineCode, joinParagraphs } from "./markdown.ts";
export { guardedFetch } from "./net/guarded-fetch.ts";
export { rateLimit } from "./rate-limit.ts";
export { Agenda, createJobRunner, type Job, RetryLater } from "./scheduler/agenda.ts";
export { type AgendaWork, failingEntries, isLaneEmpty } from "./scheduler/queue.ts";
export {
  Amount,
  findSettingProblems,
  HttpUrl,
  optionalSettings,
  type Settings,
  settings,
  validSettings,
} from "./settings.ts";
export { isSameSecret } from "./timing-safe-equal.ts";
