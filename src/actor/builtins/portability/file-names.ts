import { foldName } from "./archive/format.ts";

/** In characters, which keeps a name within the 255 bytes that file systems allow. */
const MAX_NAME_LENGTH = 60;
const FORBIDDEN = /[\p{Cc}<>:"/\\|?*]|[. ]$/gu;
const DEVICE = /^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))/i;

/** One part of a path, as Windows, macOS and Linux all take it. */
export function safeName(name: string): string {
  const characters = [...name.toWellFormed()];
  const short =
    characters.length > MAX_NAME_LENGTH
      ? [...characters.slice(0, MAX_NAME_LENGTH - 11), "…", ...characters.slice(-10)].join("")
      : characters.join("");
  return short.replace(FORBIDDEN, "_").replace(DEVICE, "_");
}

/** Gives paths names that stay apart where case does not count. */
export function namer(): (path: string) => string {
  const taken = new Set<string>();
  return (path) => {
    const safe = path.split("/").map(safeName).join("/");
    let name = safe;
    for (let n = 2; taken.has(foldName(name)); n++) name = safe.replace(/(\.\w+)?$/, ` (${n})$1`);
    taken.add(foldName(name));
    return name;
  };
}
