// What runs in a chat's own Actor. A Telegram id cannot name an account, so that Actor points to the one that serves it.
import {
  type AccountId,
  type ActorBinding,
  callActor,
  getAccountPointer,
  type LinkCode,
  type Rpc,
  redeemLinkCode,
  setAccountPointer,
} from "../../actor/index.ts";
import { kv, UserError } from "../../platform/index.ts";
import { TELEGRAM_CHANNEL, toTelegramAddress, toTelegramName } from "./place.ts";

const HINT_LASTS_MS = 24 * 3_600_000;

const hintedAt = kv<number>("telegram-hinted");

/** Whether an unlinked chat is to be told how to link. */
export const isHintDue: Rpc<null, boolean> = {
  name: "telegram.hint",
  allowWhenInactive: true,
  run({ db }) {
    if (Date.now() < (hintedAt.read(db) ?? 0) + HINT_LASTS_MS) return false;
    hintedAt.write(db, Date.now());
    return true;
  },
};

/** An unlinked person has nothing here that they could be tricked into handing over, so it takes no confirming. */
export const linkPerson: Rpc<{ person: number; code: LinkCode }, void> = {
  name: "telegram.link",
  allowWhenInactive: true,
  async run({ db, env }, { person, code }) {
    if ((getAccountPointer(db)?.home ?? code.home) !== code.home)
      throw new UserError("conflict", "You are linked to another account already. /unlink first.");
    const subject = toTelegramName(person);
    const redeeming = { code, channel: TELEGRAM_CHANNEL, subject, askedIn: toTelegramAddress(subject) };
    await callActor(env as ActorBinding, code.home, redeemLinkCode, redeeming);
    // The account does this too, but the person's next message may be here first.
    if (!getAccountPointer(db))
      setAccountPointer(db, { home: code.home, state: "finishing", since: Date.now() });
  },
};

/** A group's pointer only says whom to ask. That account's own list decides. */
export const pointGroup: Rpc<{ home: AccountId; on: boolean }, void> = {
  name: "telegram.point",
  allowWhenInactive: true,
  run({ db }, { home, on }) {
    if (on) setAccountPointer(db, { home, state: "empty", since: Date.now() });
    else if (getAccountPointer(db)?.home === home) setAccountPointer(db, undefined);
  },
};
