import { randomBytes } from "node:crypto";
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../ports.ts";
import { run } from "../system/children.ts";
import { explain, isFinishing } from "../system/command.ts";
import { installFromPypi } from "../system/install.ts";
import { withLock } from "../system/lock.ts";
import { cache } from "../system/paths.ts";
import { startService } from "../system/service.ts";
import type { Settings } from "../worker/dev-vars.ts";
import { download } from "./hub.ts";

const SIZES = ["tiny", "base", "small"];
const FILES = ["config.json", "tokenizer.json", "model.safetensors"];

export interface LocalWhisper {
  /** The settings that connect the Worker to it. */
  settings: Record<string, string>;
  stop(): Promise<unknown>;
}

/** The Worker's settings for the Whisper that LOCAL_WHISPER names, which is started unless there is a provider. */
export async function localWhisperFor({ LOCAL_WHISPER, STT_PROVIDER }: Settings): Promise<Settings> {
  const size = LOCAL_WHISPER?.trim();
  if (!size || size === "none" || STT_PROVIDER?.trim()) return {};
  try {
    console.log(`Starting the local model whisper-${size}`);
    return (await startLocalWhisper(size)).settings;
  } catch (error) {
    if (isFinishing()) throw error;
    console.warn(`Dormouse starts without Whisper, so it takes no voice messages. ${explain(error)}`);
    return {};
  }
}

/** Serves a Whisper as an OpenAI-compatible endpoint on a free loopback port. */
export async function startLocalWhisper(size: string): Promise<LocalWhisper> {
  const { python, weights } = await ensureWhisper(size);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const key = randomBytes(24).toString("hex");
  const { stop } = await startService({
    name: "Whisper",
    program: python,
    args: [script("serve.py"), weights, String(port)],
    env: { WHISPER_API_KEY: key, OMP_WAIT_POLICY: "PASSIVE", ORT_DISABLE_TELEMETRY: "1" },
    healthUrl: `${url}/health`,
  });
  const settings = {
    STT_PROVIDER: "openai",
    STT_BASE_URL: `${url}/v1`,
    STT_API_KEY: key,
    STT_MODEL: `whisper-${size}`,
  };
  return { settings, stop };
}

export async function ensureWhisper(size = "tiny"): Promise<{ python: string; weights: string }> {
  if (!SIZES.includes(size)) throw new Error(`LOCAL_WHISPER must be one of ${SIZES.join(", ")}.`);
  // conda-forge builds whisper.cpp for x86 without AVX, where even the tiny model takes most of a minute a sentence.
  const python = join(await installFromPypi("faster-whisper", "faster-whisper", "1.2"), "bin/python");
  const repository = `openai/whisper-${size}`;
  const weights = join(cache, "models", repository, "ctranslate2");
  if (!existsSync(weights)) await withLock(`${weights}.lock`, () => prepare(python, repository, weights));
  return { python, weights };
}

async function prepare(python: string, repository: string, target: string): Promise<void> {
  if (existsSync(target)) return;
  const workspace = `${target}.work`;
  for (const file of FILES) await download(repository, file, join(workspace, file));
  await run(python, [script("convert.py"), workspace, join(workspace, "converted")]);
  renameSync(join(workspace, "converted"), target);
  rmSync(workspace, { recursive: true });
}

function script(name: string): string {
  return join(import.meta.dirname, "whisper", name);
}
