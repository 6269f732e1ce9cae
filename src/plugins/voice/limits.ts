import type { Recording } from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { MAX_AUDIO_BYTES, requireListening } from "./settings.ts";

export function checkLimits(env: object, { seconds = 0, bytes = 0 }: Omit<Recording, "source">): void {
  const most = requireListening(env).STT_MAX_SECONDS;
  if (Math.round(seconds) > most)
    throw tooLong(`it lasts ${clock(seconds)}, and the limit is ${clock(most)}`);
  if (bytes > MAX_AUDIO_BYTES) throw tooLong(`it is over the limit of ${MAX_AUDIO_BYTES / 2 ** 20} MB`);
}

function tooLong(why: string): UserError {
  return new UserError("too_large", `That recording is too long: ${why}. Send it in parts.`);
}

function clock(seconds: number): string {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
