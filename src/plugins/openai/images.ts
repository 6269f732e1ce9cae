// Clients load an image with no click, so its address would carry out whatever outside text had the model put in it.
// Code is not spared, since clients differ on where it ends.

export const BLOCKED = "[blocked]";

const LOADING_TAGS =
  "img|image|svg|video|audio|source|track|iframe|frame|object|embed|link|script|style|input|meta|base";
/** Each match is the one character that would complete an image, a tag that loads something, or such an attribute. */
const COMPLETING = new RegExp(
  String.raw`\[(?<=!\[)|[\s/\\](?<=<(?:${LOADING_TAGS}).)|>(?<=<style>)|=(?<=(?:style|background)[\s>]*=)`,
  "gis",
);
const TAG_WITH_ATTRIBUTES = /<[a-z][^\s/\\<>]*[\s/\\<]/i;

/**
 * From the position `from` on, makes a Markdown image a link, and breaks HTML that loads something. Each change depends
 * only on the text before it, so a longer text gives a result that starts the same, and a stream holds nothing back.
 */
export function defuseImages(text: string, from = 0): string {
  const firstTag = TAG_WITH_ATTRIBUTES.exec(text);
  const attributesFrom = firstTag ? firstTag.index + firstTag[0].length : Number.POSITIVE_INFINITY;
  return text.replace(COMPLETING, (character, position: number) => {
    if (position < from || (character === "=" && position < attributesFrom)) return character;
    return (character === "[" ? " " : BLOCKED) + character;
  });
}
