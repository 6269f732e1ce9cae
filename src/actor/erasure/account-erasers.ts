import type { Forgetter } from "../interfaces/eraser.ts";
import { listKeys, renameKey } from "../account/keys.ts";
import { profileOf, reviseProfile } from "../account/profile.ts";


/** A key goes on working when its name is forgotten. */
export const keyForgetter: Forgetter = {
  find: ({ db }, { touches }) =>
    listKeys(db)
      .filter(({ name }) => touches(name))
      .map(({ id, name }) => ({
        item: { kind: "setting", id, text: name },
        erase: () => renameKey(db, id, "Unnamed"),
      })),
};

export const nameForgetter: Forgetter = {
  *find({ db }, { touches }) {
    const text = profileOf(db)?.name;
    if (text && touches(text))
      yield { item: { kind: "setting", id: "name", text }, erase: () => reviseProfile(db, { name: "" }) };
  },
};
