import { expect, test } from "vitest";
import { parseOrigin } from "../../cli/api.ts";

test.each([
  ["dormouse.example.org/chat/", "https://dormouse.example.org"],
  [" localhost:8787 ", "http://localhost:8787"],
  ["http://[::1]:8787/", "http://[::1]:8787"],
])("the address %j is %s", (typed, origin) => expect(parseOrigin(typed)).toBe(origin));

test.each(["http://dormouse.example.org", "http://127.0.0.1.example.org", "http://localhost@example.org"])(
  "nothing is sent to %s, which is remote and not encrypted",
  (typed) => expect(() => parseOrigin(typed)).toThrow(/Use HTTPS/),
);
