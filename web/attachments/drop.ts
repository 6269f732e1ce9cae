import { useEffect, useState } from "react";
import { attach } from "./uploads.ts";

/** Attaches files that are dropped anywhere on the page. Returns whether files are being dragged over it. */
export function useFileDrop(conversation: string): boolean {
  const [over, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // By default the browser would navigate to the file.
      event.preventDefault();
      setOver(event.type === "dragover");
      if (event.type === "drop") for (const file of event.dataTransfer.files) void attach(conversation, file);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, listening);
    return () => listening.abort();
  }, [conversation]);
  return over;
}

/** Office programs copy a picture of the selection along with its text. Only the text should be pasted. */
export function pastedFiles({ files, types }: DataTransfer): File[] {
  return types.includes("text/html") && types.includes("text/plain") ? [] : [...files];
}
