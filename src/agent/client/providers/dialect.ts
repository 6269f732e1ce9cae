import { sizeOfRequest } from "../../context/size.ts";
import type { ModelRequest } from "../../model.ts";
import type { Media, PdfDocument } from "../../transcript.ts";
import type { Quirks } from "./quirks.ts";

/** What is known of the model and endpoint that a request is written for. */
export interface Dialect {
  model: string;
  /** Stands for the endpoint and the model, which alone get their opaque fields back. */
  provider: string;
  quirks: Quirks;
  seesImages: boolean;
  /** The configured limits, until an error shows that the real ones are smaller. */
  windowTokens: number;
  outputTokens: number;
  /** True once an error has named the model's own output limit. */
  outputLowered?: boolean;
}

/** Anthropic's limit for one request, on its models with the smaller window. */
const MAX_PDF_PAGES = 100;
/** A request with its PDFs may fill this much of the window. The rest is for the answer and for a poor estimate. */
const PDF_WINDOW_SHARE = 0.8;

export function canSee({ seesImages, quirks }: Dialect, { type }: Media): boolean {
  return seesImages && !quirks.refusedImages?.includes(type);
}

/** The PDFs that go as files. Of the others, the model gets the text that their message already holds. */
export function documentsToSend(request: ModelRequest, { quirks, windowTokens }: Dialect): PdfDocument[] {
  if (!quirks.takesPdfs) return [];
  let room = windowTokens * PDF_WINDOW_SHARE - sizeOfRequest(request);
  let pages = MAX_PDF_PAGES;
  return request.entries
    .flatMap((entry) => (entry.role === "user" && entry.documents) || [])
    .filter((document) => {
      if (document.extraTokens > room || document.pages > pages) return false;
      room -= document.extraTokens;
      pages -= document.pages;
      return true;
    });
}
