// Models like to put JSON in a code fence, after a sentence or after their reasoning.

/** Also one that was put into a list. Undefined if there is none. */
export function extractJsonObject(text: string): unknown {
  return parseJson(between(text, "{", "}"));
}

/** An object or a list. Undefined if there is neither. */
export function extractJson(text: string): unknown {
  const [object, list] = [between(text, "{", "}"), between(text, "[", "]")];
  return object.length >= list.length
    ? (parseJson(object) ?? parseJson(list))
    : (parseJson(list) ?? parseJson(object));
}

function between(text: string, open: string, close: string): string {
  const answer = text.replace(/^.*<\/think>/s, "");
  return answer.slice(answer.indexOf(open), answer.lastIndexOf(close) + 1);
}

/** Undefined if it is not JSON. */
export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
