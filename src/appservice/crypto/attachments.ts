import { Buffer } from "node:buffer";
import { z } from "zod";
import { UserError } from "../../platform/index.ts";

/** The key that decrypts a file. It is sent inside the encrypted event. */
export const FileKey = z.object({
  key: z.looseObject({ k: z.string() }),
  iv: z.string(),
  hashes: z.looseObject({ sha256: z.string() }),
  v: z.string().optional(),
});
export type FileKey = z.infer<typeof FileKey>;

// The Olm library could do this, but its memory would grow to hold the file and never shrink.
export async function encryptFile(plain: Uint8Array): Promise<{ bytes: Uint8Array; fileKey: FileKey }> {
  const key = crypto.getRandomValues(Buffer.alloc(32));
  // The lower half counts blocks, and starts at zero so that it cannot overflow.
  const iv = Buffer.concat([crypto.getRandomValues(Buffer.alloc(8)), Buffer.alloc(8)]);
  const bytes = await aesCtr(key, iv, plain);
  const k = key.toString("base64url");
  return {
    bytes,
    fileKey: {
      v: "v2",
      key: { kty: "oct", alg: "A256CTR", ext: true, key_ops: ["encrypt", "decrypt"], k },
      iv: unpadded(iv),
      hashes: { sha256: unpadded(await sha256(bytes)) },
    },
  };
}

export async function decryptFile(bytes: Uint8Array, fileKey: FileKey): Promise<Uint8Array> {
  const key = Buffer.from(fileKey.key.k, "base64url");
  const iv = Buffer.from(fileKey.iv, "base64");
  const intact = (await sha256(bytes)).equals(Buffer.from(fileKey.hashes.sha256, "base64"));
  if (!intact || key.length !== 32 || iv.length !== 16)
    throw new UserError("invalid", "The file does not match the key that came with it. Send it again.");
  return aesCtr(key, iv, bytes);
}

/** Counter mode is its own inverse. */
async function aesCtr(key: Uint8Array, counter: Uint8Array, bytes: Uint8Array): Promise<Uint8Array> {
  const imported = await crypto.subtle.importKey("raw", key, "AES-CTR", false, ["encrypt"]);
  const algorithm = { name: "AES-CTR", counter, length: 64 };
  return new Uint8Array(await crypto.subtle.encrypt(algorithm, imported, bytes));
}

async function sha256(bytes: Uint8Array): Promise<Buffer> {
  return Buffer.from(await crypto.subtle.digest("SHA-256", bytes));
}

function unpadded(bytes: Buffer): string {
  return bytes.toString("base64").replace(/=+$/, "");
}
