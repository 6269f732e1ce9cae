import { MAX_LABEL_LENGTH, MAX_TEXT_LENGTH, type ParsedConversation, type ParsedMessage } from "./shape.ts";

/** With one more message of the greatest length, this fits in a call of 10 MB and in a stored value of 2 MB. */
const BATCH_LENGTH = 300_000;
/** Stands for a message's other fields, and for its conversation's name and title. */
const OVERHEAD = 500;

/** Cuts conversations into calls that the import accepts. A long conversation goes on in the next. */
export async function* toBatches(
  conversations: AsyncIterable<ParsedConversation>,
): AsyncGenerator<ParsedConversation[]> {
  let batch: ParsedConversation[] = [];
  let length = 0;
  for await (const { name, title, messages } of conversations) {
    let open: ParsedConversation | undefined;
    for (const message of messages.flatMap(splitLongMessage)) {
      if (!open) {
        open = { name, title: title?.slice(0, MAX_LABEL_LENGTH), messages: [] };
        batch.push(open);
      }
      open.messages.push(message);
      length += message.text.length + OVERHEAD;
      if (length < BATCH_LENGTH) continue;
      yield batch;
      [batch, length, open] = [[], 0, undefined];
    }
  }
  if (batch.length > 0) yield batch;
}

/** A message that is too long for one row becomes several, cut after a word where there is one. */
function splitLongMessage(message: ParsedMessage): ParsedMessage[] {
  const parts: ParsedMessage[] = [];
  let rest = message.text;
  do {
    const head = rest.slice(0, MAX_TEXT_LENGTH);
    const whole = head.length === rest.length;
    const text = whole
      ? head
      : head.slice(0, head.lastIndexOf(" ") + 1) || head.replace(/[\ud800-\udbff]$/, "");
    parts.push({ ...message, text, id: parts.length > 0 ? `${message.id}#${parts.length + 1}` : message.id });
    rest = rest.slice(text.length);
  } while (rest);
  return parts;
}
