import { listKeys, renameKey } from "../account/keys.ts";
import { getProfile, updateProfile } from "../account/profile.ts";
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
