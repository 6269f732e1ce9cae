import { eq } from "drizzle-orm";
import { collectEntryTexts } from "../../agent/transcript.ts";
import { clipToTokens } from "../../cortex/tokens.ts";
import { listKeys, renameKey } from "../account/keys.ts";
import { getProfile, updateProfile } from "../account/profile.ts";
import { withdrawApprovals } from "../approvals/approvals.ts";
import { listGrants, revokeGrant } from "../approvals/grants.ts";
import { approvals } from "../approvals/tables.ts";
import type { Eraser } from "../interfaces/eraser.ts";

/** A key goes on working when its name is forgotten. */
export const keyEraser: Eraser = {
  find: ({ db }, { touches }) =>
    listKeys(db)
      .filter(({ name }) => touches(name))
      .map(({ id, name }) => ({
        item: { kind: "setting", id, text: name },
        erase: () => renameKey(db, id, "Unnamed"),
      })),
};

export const nameEraser: Eraser = {
  *find({ db }, { touches }) {
    const text = getProfile(db)?.name;
    if (text && touches(text))
      yield { item: { kind: "setting", id: "name", text }, erase: () => updateProfile(db, { name: "" }) };
  },
};

export const approvalEraser: Eraser = {
  *find(actor, { touches }, found) {
    const { db } = actor;
    const runs = new Set(found.map(({ run }) => run));
    for (const { id, run, call, destination, reason } of db.select().from(approvals).all()) {
      const called = collectEntryTexts({ role: "assistant", text: "", calls: [call] });
      if (runs.has(run) || [destination, reason, ...called].some(touches))
        yield {
          erase() {
            // Calls that wait together run only once all are answered.
            withdrawApprovals(actor, (approval) => approval.id === id);
            db.delete(approvals).where(eq(approvals.id, id)).run();
          },
        };
    }
    for (const { id, destination } of listGrants(db)) {
      if (touches(destination))
        yield {
          item: { kind: "grant", id, text: clipToTokens(destination, 60) },
          erase: () => revokeGrant(db, id),
        };
    }
  },
};
