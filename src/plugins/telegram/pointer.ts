// What runs in a chat's own Actor. A Telegram id cannot name an account, so that Actor points to the one that serves it.
import type { AccountId } from "../../actor/account/identity.ts";
import { type Code, redeemCode } from "../../actor/linking/codes.ts";
import { pointerOf, setPointer } from "../../actor/account/pointer.ts";
import { type ActorBinding, askActor, type Operation } from "../../actor/interfaces/rpc.ts";
import { mark } from "../../platform/db/kv.ts";
import { Refusal } from "../../platform/errors.ts";
import { addressOf, CHANNEL, nameOf } from "./place.ts";

const HINT_LASTS_MS = 24 * 3_600_000;

const hintedAt = mark<number>("telegram-hinted");

/** Whether an unlinked chat is to be told how to link. */
export const isHintDue: Operation<null, boolean> = {
  name: "telegram.hint",
  forPointer: true,
  run({ db }) {
    if (Date.now() < (hintedAt.read(db) ?? 0) + HINT_LASTS_MS) return false;
    hintedAt.write(db, Date.now());
    return true;
  },
};

/** An unlinked person has nothing here that they could be tricked into handing over, so it takes no confirming. */
export const linkPerson: Operation<{ person: number; code: Code }, void> = {
  name: "telegram.link",
  forPointer: true,
  async run({ db, env }, { person, code }) {
    if ((pointerOf(db)?.home ?? code.home) !== code.home)
      throw new Refusal("conflict", "You are linked to another account already. /unlink first.");
    const subject = nameOf(person);
    const redeeming = { code, channel: CHANNEL, subject, askedIn: addressOf(subject) };
    await askActor(env as ActorBinding, code.home, redeemCode, redeeming);
    // The account does this too, but the person's next message may be here first.
    if (!pointerOf(db)) setPointer(db, { home: code.home, state: "finishing", since: Date.now() });
  },
};

/** A group's pointer only says whom to ask. That account's own list decides. */
export const pointGroup: Operation<{ home: AccountId; on: boolean }, void> = {
  name: "telegram.point",
  forPointer: true,
  run({ db }, { home, on }) {
    if (on) setPointer(db, { home, state: "empty", since: Date.now() });
    else if (pointerOf(db)?.home === home) setPointer(db, undefined);
  },
};
