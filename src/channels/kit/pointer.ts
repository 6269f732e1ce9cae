// What runs in a chat's own Actor. A chat's id cannot name an account, so that Actor points to the one that serves it.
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
import { qualifyId, toAddress } from "./address.ts";
import type { ChannelDefinition } from "./definition.ts";

const HINT_LASTS_MS = 24 * 3_600_000;

/** Answers whether an unlinked chat is to be told how to link, which it is once a day. */
export const hintRpc = ({ name }: ChannelDefinition): Rpc<null, boolean> => ({
  name: `${name}.hint`,
  allowWhenInactive: true,
  run({ db }) {
    const hintedAt = kv<number>(`${name}-hinted`);
    if (Date.now() < (hintedAt.read(db) ?? 0) + HINT_LASTS_MS) return false;
    hintedAt.write(db, Date.now());
    return true;
  },
});

/** It asks for no confirmation, since an unlinked person has no data that they could be tricked into handing over. */
export const linkRpc = (channel: ChannelDefinition): Rpc<{ person: string; code: LinkCode }, void> => ({
  name: `${channel.name}.link`,
  allowWhenInactive: true,
  async run({ db, env }, { person, code }) {
    if ((getAccountPointer(db)?.home ?? code.home) !== code.home)
      throw new UserError("conflict", "You are linked to another account already. /unlink first.");
    const subject = qualifyId(channel, person);
    const link = { code, channel: channel.name, subject, askedIn: toAddress(channel, subject) };
    await callActor(env as ActorBinding, code.home, redeemLinkCode, link);
    // The account does this too, but the person's next message may be here first.
    if (!getAccountPointer(db))
      setAccountPointer(db, { home: code.home, state: "finishing", since: Date.now() });
  },
});

/** A group's pointer only says which account to ask. That account's own list of groups decides. */
export const pointGroupRpc = ({ name }: ChannelDefinition): Rpc<{ home: AccountId; on: boolean }, void> => ({
  name: `${name}.point`,
  allowWhenInactive: true,
  run({ db }, { home, on }) {
    if (on) setAccountPointer(db, { home, state: "empty", since: Date.now() });
    else if (getAccountPointer(db)?.home === home) setAccountPointer(db, undefined);
  },
});
