import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";

/** Where a model's weights come from. */
export type Source = { name: string } & (
  | { kind: "file"; path: string }
  | { kind: "hub"; repository: string; file: string }
  | { kind: "smollm2" | "bert"; repository: string }
);

// conda-forge builds llama.cpp for x86 without AVX, where 8-bit weights run three times as fast as 4-bit ones.
const QWEN = `Qwen/Qwen3-4B-GGUF/Qwen3-4B-${process.arch === "x64" ? "Q8_0" : "Q4_K_M"}.gguf`;

/** Best first. The first that can be had is used. */
export const DEFAULT_MODELS: string[] = [QWEN, "HuggingFaceTB/SmolLM2-1.7B-Instruct"];

export const SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";

export const SMALLEST_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2";

/** Best first. The first knows many languages, and the second only English. */
export const DEFAULT_EMBEDDERS: string[] = [
  "ggml-org/embeddinggemma-300M-GGUF/embeddinggemma-300M-Q8_0.gguf",
  SMALLEST_EMBEDDER,
];

/** Reads a value of LOCAL_MODEL. */
export function parseModelSource(choice: string): Source {
  if (/^HuggingFaceTB\/SmolLM2-[\w.]+-Instruct$/.test(choice))
    return { name: basename(choice), kind: "smollm2", repository: choice };
  return ggufSource(choice, "LOCAL_MODEL", `a SmolLM2 such as ${SMALLEST_MODEL}`);
}

/** Reads a value of LOCAL_EMBEDDING. */
export function parseEmbedderSource(choice: string): Source {
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(choice) && !choice.endsWith(".gguf"))
    return { name: basename(choice), kind: "bert", repository: choice };
  return ggufSource(choice, "LOCAL_EMBEDDING", `a BERT such as ${SMALLEST_EMBEDDER}`);
}

function ggufSource(choice: string, setting: string, convertible: string): Source {
  const name = basename(choice, ".gguf");
  if (choice.endsWith(".gguf") && existsSync(choice)) return { name, kind: "file", path: resolve(choice) };
  const [, repository, file] =
    /^(\w[\w.-]*\/\w[\w.-]*)\/((?:\w[\w.-]*\/)*\w[\w.-]*\.gguf)$/.exec(choice) ?? [];
  if (repository && file) return { name, kind: "hub", repository, file };
  throw new Error(
    `${setting} must be the path of an existing .gguf file, owner/repository/file.gguf on Hugging Face, ` +
      `${convertible}, or none.`,
  );
}
