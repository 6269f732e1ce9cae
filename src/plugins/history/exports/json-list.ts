import { JSONParser, TokenType } from "@streamparser/json";
import { UserError } from "../../../platform/errors.ts";
import { MAX_JSON_DEPTH } from "../../../platform/json-limits.ts";
import { type ImportLimits, type JsonDocument, MB } from "./shape.ts";

/** An empty object takes two bytes of JSON and many times that of memory, so tokens are weighed as well. */
const BYTES_PER_TOKEN = 12;

/** The items of a JSON list of any length. Only those that end in one chunk are in memory together. */
export async function* streamJsonItems(
  document: JsonDocument,
  limits: ImportLimits,
  onRead: (bytes: number) => void,
): AsyncGenerator<unknown> {
  const fault = (what: string): UserError => new UserError("invalid", `${document.name} ${what}.`);
  const parser = new JSONParser({ paths: ["$.*"], keepStack: false });
  const items: unknown[] = [];
  let [depth, tokens, bytes] = [0, 0, 0];
  parser.onToken = ({ token }) => {
    if (depth === 0 && token !== TokenType.LEFT_BRACKET) throw fault(NOT_A_LIST);
    if (token === TokenType.LEFT_BRACKET || token === TokenType.LEFT_BRACE) depth += 1;
    if (token === TokenType.RIGHT_BRACKET || token === TokenType.RIGHT_BRACE) depth -= 1;
    if (depth > MAX_JSON_DEPTH) throw fault(`is nested more than ${MAX_JSON_DEPTH} deep`);
    tokens += 1;
  };
  parser.onValue = ({ value }) => {
    items.push(value);
    tokens = bytes = 0;
  };
  parser.onError = (error) => {
    if (error instanceof UserError) throw error;
    throw fault(depth === 0 && !parser.isEnded ? NOT_A_LIST : `is not valid JSON: ${error.message}`);
  };

  for await (const chunk of document.chunks()) {
    bytes += chunk.length;
    parser.write(chunk);
    if (Math.max(bytes, tokens * BYTES_PER_TOKEN) > limits.conversationBytes) {
      const limit = `${limits.conversationBytes / MB} MB`;
      throw new UserError(
        "too_large",
        `${document.name} has a conversation of more than ${limit}. ${limits.advice}`,
      );
    }
    onRead(chunk.length);
    yield* items.splice(0);
  }
  if (!parser.isEnded) throw fault(depth === 0 ? "is empty" : "is cut off. Download the export again");
}

const NOT_A_LIST =
  "is not an export of ChatGPT or Claude. Use the zip as downloaded, or its conversations.json. " +
  "If Claude sent a manifest of links, download the zips of conversations that it lists";
