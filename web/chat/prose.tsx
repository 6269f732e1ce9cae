import "./markdown.css";
import { type MouseEvent, memo, type ReactNode, useEffect } from "react";
import { create } from "zustand";
import { copy } from "./copy.ts";
import { type Colouring, renderMarkdown } from "./markdown.ts";

const NAMED_FENCE = /(```|~~~) ?\w/;

/** The highlighter is large, so it loads with the first code block that names a language. */
const useColouring = create<Colouring>(() => ({}));

export const Prose = memo(({ text }: { text: string }): ReactNode => {
  const hasCode = NAMED_FENCE.test(text);
  const highlight = useColouring((colouring) => (hasCode ? colouring.highlight : undefined));
  useEffect(() => {
    // If it cannot be loaded, the code stays plain.
    if (hasCode)
      import("./highlight.ts").then(
        ({ highlight }) => useColouring.setState({ highlight }),
        () => {},
      );
  }, [hasCode]);
  return (
    // biome-ignore lint/a11y: it only hears the clicks of the buttons in it
    <div
      className="markdown"
      dir="auto"
      onClick={copyCode}
      dangerouslySetInnerHTML={{ __html: renderMarkdown(text, { highlight }) }}
    />
  );
});

function copyCode({ target }: MouseEvent): void {
  if (target instanceof HTMLButtonElement) void copy(target.nextElementSibling?.textContent ?? "", target);
}
