import { randomId } from "../api/random-id.ts";
import { api, rawApi } from "../api/session.ts";

export function getFileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isImage(path: string): boolean {
  return /\.(png|jpe?g|gif|webp)$/i.test(path);
}

/** Returns the file's path. Each upload has a folder of its own, so none replaces another of the same name. */
export async function upload(file: File, signal: AbortSignal): Promise<string> {
  const { path, unreadable } = await api("PUT /api/files", {
    query: { path: `uploads/${randomId()}/${file.name}` },
    body: file,
    signal,
  });
  if (!unreadable) return path;
  discard(path);
  throw new Error(unreadable);
}

/** Frees the quota of an upload that will not be sent. If that fails, the file merely stays. */
export function discard(path: string): void {
  api("DELETE /api/files", { query: { path } }).catch(() => {});
}

export async function fetchFile(path: string, signal = new AbortController().signal): Promise<Blob> {
  return (await rawApi("GET /api/files/content", { query: { path }, signal })).blob();
}

/** A plain link could not send the token. */
export async function download(path: string): Promise<void> {
  saveAs(getFileName(path), await fetchFile(path));
}

export function saveAs(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Safari reads the address only after its own prompt.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
