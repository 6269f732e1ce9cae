// The Bot API, and what its errors mean to the outbox.
import { Api, GrammyError } from "grammy";
import { Undeliverable } from "../../actor/index.ts";
import { hash, RetryLater, UserError } from "../../platform/index.ts";
import { ChatMoved, NotSent } from "../kit/index.ts";
import type { TelegramSettings } from "./settings.ts";

const TIMEOUT_SECONDS = 60;

/** Telegram has understood the call and will not do it. */
export class TelegramRejection extends Undeliverable {}

export interface Bot {
  id: number;
  /** What Telegram sends along with each update. Derived from the token, so that there is one thing to keep. */
  secret: string;
  /** Throws the errors that a `ChannelClient` may. */
  call<Result>(request: (api: Api) => Promise<Result>): Promise<Result>;
  username(): Promise<string>;
  download(file: string, maxBytes: number): Promise<Uint8Array>;
}

/** It can be shared between accounts, since the bot is the deployment's. */
let known: { token: string; username: string } | undefined;

export function getBot(settings: TelegramSettings): Bot {
  const token = settings.TELEGRAM_BOT_TOKEN;
  const apiRoot = settings.TELEGRAM_API_URL.replace(/\/+$/, "");
  const call: Bot["call"] = (request) =>
    request(new Api(token, { apiRoot, timeoutSeconds: TIMEOUT_SECONDS })).catch(translateError);
  return {
    id: Number.parseInt(token, 10),
    secret: hash("telegram-webhook", token),
    call,
    async username() {
      if (known?.token !== token) known = { token, username: (await call((api) => api.getMe())).username };
      return known.username;
    },
    async download(file, maxBytes) {
      const tooLarge = new UserError("too_large", `A file can have at most ${maxBytes / 2 ** 20} MB.`);
      const { file_path, file_size = 0 } = await call((api) => api.getFile(file)).catch((error: unknown) => {
        if (!(error instanceof TelegramRejection)) throw error;
        throw /too big/i.test(error.message)
          ? tooLarge
          : new UserError("not_found", "Telegram does not have the file.");
      });
      if (file_size > maxBytes) throw tooLarge;
      const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
      const response = await fetch(`${apiRoot}/file/bot${token}/${file_path}`, { signal });
      if (!response.ok) throw new Error(`Telegram answered a download with ${response.status}.`);
      const bytes = await response.bytes();
      if (bytes.length > maxBytes) throw tooLarge;
      return bytes;
    },
  };
}

function translateError(error: unknown): never {
  if (!(error instanceof GrammyError) || error.error_code >= 500) throw error;
  const { error_code: code, description, parameters } = error;
  if (code === 429) throw new RetryLater((parameters.retry_after ?? 1) * 1000);
  if (parameters.migrate_to_chat_id) throw new ChatMoved(String(parameters.migrate_to_chat_id));
  // A wrong token (401, 404) is the operator's to mend, and until then messages wait.
  throw [400, 403, 413].includes(code) ? new TelegramRejection(description) : new NotSent(error.message);
}
