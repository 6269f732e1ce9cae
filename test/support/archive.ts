import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader } from "@zip.js/zip.js";
import { manifestText, sha256 } from "../../src/actor/builtins/portability/archive/format.ts";
import { zipOf } from "./exports.ts";

export async function exportOf(user) {
  const response = await user.raw("GET", "/api/export");
  if (!response.ok) throw new Error(`The export gave ${response.status}: ${await response.text()}`);
  return response.bytes();
}

export async function importInto({ url }, { token }, body) {
  const headers = {
    Authorization: `Bearer ${token}`,
    "Content-Type": "application/zip",
    Connection: "close",
  };
  const response = await fetch(`${url}/api/import`, { method: "POST", headers, body });
  return { status: response.status, body: await response.json() };
}

/** Its files by name, as Buffers. */
export async function unzip(bytes) {
  const files = {};
  for (const entry of await new ZipReader(new Uint8ArrayReader(bytes), { useWebWorkers: false }).getEntries())
    files[entry.filename] = Buffer.from(await entry.getData(new Uint8ArrayWriter()));
  return files;
}

export const allText = async (bytes) => Object.entries(await unzip(bytes)).join("\n");

export const linesOf = (file) => `${file}`.trim().split("\n").map(JSON.parse);

/** Changes the lines of some sheets as a forger would, who makes the checksums fit. */
export function forge(files, edits, stringify = JSON.stringify) {
  const { checksum: _, ...manifest } = JSON.parse(files["manifest.json"]);
  const forged = { ...files };
  for (const [sheet, edit] of Object.entries(edits)) {
    const name = `data/${sheet}.jsonl`;
    const lines = edit(files[name] ? linesOf(files[name]) : []);
    forged[name] = Buffer.from(lines.map((line) => `${stringify(line)}\n`).join(""));
    manifest.sheets[sheet] = [name];
    manifest.files[name] = { bytes: forged[name].length, sha256: sha256(forged[name]) };
  }
  return zipOf({ ...forged, "manifest.json": manifestText(manifest) });
}
