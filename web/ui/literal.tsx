import type { ReactNode } from "react";

/** Characters that are invisible, look like a space or change text direction. U+2800 is the blank Braille cell. */
const HIDDEN = /([[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc]--[ \n]]+)/v;

/** Shows untrusted text, with each hidden character as its code point. */
export function Literal({ text }: { text: string }): ReactNode {
  return (
    <bdi dir="ltr">
      {text.split(HIDDEN).map((part, index) => (index % 2 ? <mark key={index}>{spell(part)}</mark> : part))}
    </bdi>
  );
}

function spell(characters: string): string {
  const hex = (character: string): string => (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return Array.from(characters, (character) => `U+${hex(character).padStart(4, "0")}`).join(" ");
}
