import { createHash } from "node:crypto";
import { createWriteStream, existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";

/** Downloads a file from Hugging Face. It is renamed into place once complete, and an interrupted download resumes. */
export async function download(repository: string, file: string, target: string): Promise<void> {
  if (existsSync(target)) return;
  const url = `${process.env.HF_ENDPOINT || "https://huggingface.co"}/${repository}/resolve/main/${file}`;
  const { headers } = await request(url, { method: "HEAD", signal: AbortSignal.timeout(30_000) });
  const size = Number(headers.get("content-length"));

  // Named for the file's version, so that the bytes of two versions are never joined.
  const version = createHash("sha256")
    .update(`${headers.get("etag")} ${size}`)
    .digest("hex");
  const partial = `${target}.${version.slice(0, 12)}.part`;
  const kept = statSync(partial, { throwIfNoEntry: false })?.size ?? 0;
  const response = await request(url, {}, kept < size ? kept : 0);
  const start = response.status === 206 ? kept : 0;

  mkdirSync(dirname(target), { recursive: true });
  await pipeline(
    showProgress(response.body ?? [], `Downloading ${repository}/${file}`, start, size),
    createWriteStream(partial, { flags: start > 0 ? "a" : "w" }),
  );
  if (size > 0 && statSync(partial).size !== size) throw new Error(`The download of ${file} broke off.`);
  renameSync(partial, target);
}

async function request(url: string, init: RequestInit, from = 0): Promise<Response> {
  const { host } = new URL(url);
  const headers = {
    "accept-encoding": "identity",
    ...(from > 0 && { range: `bytes=${from}-` }),
    ...(process.env.HF_TOKEN && { authorization: `Bearer ${process.env.HF_TOKEN}` }),
  };
  const response = await fetch(url, { ...init, headers }).catch((error: Error) => {
    throw new Error(`${host} cannot be reached.`, { cause: error.cause ?? error });
  });
  if (!response.ok) throw new Error(`${host} answered ${response.status}.`);
  return response;
}

async function* showProgress(
  chunks: AsyncIterable<Uint8Array> | Uint8Array[],
  label: string,
  start: number,
  size: number,
): AsyncGenerator<Uint8Array> {
  let received = start;
  let nextLine = 0;
  for await (const chunk of chunks) {
    if (performance.now() >= nextLine) {
      console.log(`${label}: ${Math.floor(received / 1e6)} of ${Math.ceil(size / 1e6)} MB`);
      nextLine = performance.now() + 5000;
    }
    received += chunk.length;
    yield chunk;
  }
}
