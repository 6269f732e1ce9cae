import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { redactSecret } from "../../src/actor/account/redact-secrets.ts";

const hex = (character, width = 2) => character.charCodeAt(0).toString(16).padStart(width, "0");
const each = (spell) => (secret) => [...secret].map(spell).join("");
const secrets = fc.stringMatching(/^[A-Z]{4}[!-~]{0,30}[0-9]{4}$/);

test.each([
  ["as it is", String],
  ["in capitals", (secret) => secret.toUpperCase()],
  ["in decimal entities", each((character) => `&#${character.charCodeAt(0)};`)],
  ["in entities escaped twice", each((character) => `&amp;#x${hex(character)};`)],
  ["percent-encoded twice", each((character) => `%25${hex(character)}`)],
  ["in JSON's escapes", each((character) => `\\u${hex(character, 4)}`)],
  ["with Markdown's escapes", (secret) => secret.replace(/[\W_]/g, "\\$&")],
  ["with tags between", each((character) => `&#x${hex(character)};<wbr>`), "<wbr>"],
  ["in hexadecimal", each((character) => hex(character))],
])("a secret is found %s, and the text around it stays", async (_, spell, rest = "") => {
  await fc.assert(
    fc.property(secrets, (secret) => {
      expect(redactSecret(`<p>key: ${spell(secret)} (ok)`, secret)).toBe(`<p>key: [secret]${rest} (ok)`);
    }),
    { seed: 1 },
  );
});

test.each(["", "a:", "Bearer "])("a secret is found in the base64 of %j and itself", (before) => {
  const secret = "sk-live_0123456789abcdef";
  const shown = redactSecret(Buffer.from(before + secret).toString("base64"), secret);
  expect(shown).toMatch(/^.{0,12}\[secret\].{0,4}$/);
});
