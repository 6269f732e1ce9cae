// A provider that refuses a request as too long shows that the model's window is smaller than configured.
import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { hash } from "../../platform/hash.ts";
import { MIN_WINDOW_TOKENS } from "../config/model-settings.ts";

interface Configured {
  baseUrl: string;
  model: string;
  windowTokens: number;
}

const MAX_ENTRIES = 50;
/** A rejection that names no size may have had a temporary cause, such as a busy server. */
const GUESS_MS = 24 * 60 * 60_000;

const learnt = kv<[key: string, tokens: number, until?: number][]>("learnt-windows");

/** The configured size is part of the key, so what was learnt no longer applies once that is changed. */
function keyFor({ baseUrl, model, windowTokens }: Configured): string {
  return hash("window", baseUrl, model, windowTokens).slice(0, 16);
}

/** The configured window, or the smaller one that was learnt. */
export function readWindowSize(db: Database, endpoint: Configured): number {
  const entries = learnt.read(db);
  const key = entries && keyFor(endpoint);
  const [, tokens, until = Infinity] = entries?.find(([other]) => other === key) ?? [];
  return tokens !== undefined && until > Date.now() ? tokens : endpoint.windowTokens;
}

/** Ignores a size that is no smaller than the one in use. */
export function saveWindowSize(db: Database, endpoint: Configured, tokens: number, isGuess: boolean): void {
  const size = Math.max(MIN_WINDOW_TOKENS, Math.floor(tokens));
  if (!(size < readWindowSize(db, endpoint))) return;
  const key = keyFor(endpoint);
  const others = (learnt.read(db) ?? []).filter(([other]) => other !== key);
  learnt.write(db, [
    ...others.slice(1 - MAX_ENTRIES),
    isGuess ? [key, size, Date.now() + GUESS_MS] : [key, size],
  ]);
}
