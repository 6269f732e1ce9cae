import { whichCommandSync } from "which-command";

/** The first of these programs that is installed. Each is a name to look up on PATH, or a path. */
export function findProgram(...names: string[]): string | undefined {
  return names.map((name) => whichCommandSync(name)).find(Boolean);
}
