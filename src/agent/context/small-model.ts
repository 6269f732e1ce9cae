/** In tokens. A model with a window this small is small itself, and follows only a short prompt with a few tools. */
const SMALL_WINDOW = 8192;

export function isSmallModel(windowTokens: number): boolean {
  return windowTokens <= SMALL_WINDOW;
}
