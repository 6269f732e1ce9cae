// Which addresses the user chose. Only a whole address counts: whoever can steer the model can put data into any other part.

/** The web addresses in a text as people write them: with or without a scheme, in brackets, before a full stop. */
export function extractUrls(text: string): string[] {
  return (text.match(/[^\s<>"'`]+/g) ?? [])
    .filter((word) => /\.|:\/\//.test(word))
    .flatMap((word) => [word, word.slice(word.indexOf("(") + 1).replace(/[.,;:!?)\]]{1,5}$/, "")])
    .flatMap((word) => URL.parse(/^https?:/i.test(word) ? word : `https://${word}`)?.href ?? []);
}

/** `given` are the user's own words, and what a parent agent passed on. */
export function isUserSuppliedUrl(url: string, given: readonly string[]): boolean {
  const wanted = URL.parse(url)?.href;
  return wanted !== undefined && given.some((text) => extractUrls(text).includes(wanted));
}
