import { expect, test } from "vitest";
import { acknowledgementIn } from "../../src/cortex/search/text/acknowledgement.ts";
import { formTokens, queryForms } from "../../src/cortex/search/text/word-forms.ts";
import { keywords } from "../../src/cortex/search/text/words.ts";

function finds(text, query) {
  const indexed = new Set([...keywords(text), ...formTokens(text)]);
  const forms = [...queryForms(query).values()].flatMap(({ spellings, related }) => [
    ...spellings,
    ...related,
  ]);
  return [...keywords(query), ...forms].some((token) => indexed.has(token));
}

test.each([
  ["Mein Zahnarzttermin ist am Montag", "Zahnarzt, Termin, Termine, Zahnärzte, When is my Zahnarzt visit?"],
  ["Der Zahnarzt heißt Weber", "Zahnarzttermin, Kinderzahnarzt"],
  ["Die Haustür klemmt", "Tür, Tuer, Haus"],
  ["Das Fahrrad steht im Keller", "Rad, Fahrräder, Fahrradschlüssel"],
  ["Ich habe drei Bücher gekauft", "Buch, kaufen, Buecher"],
  ["Autowerkstatt Meier", "Auto, Werkstatt"],
  ["My Krankenkasse called", "Kasse"],
  ["I moved to München", "Muenchen, Munchen"],
  ["I moved to Muenchen", "München"],
  ["Mijn tandartsafspraak is op maandag", "tandarts, afspraak, afspraken"],
  ["We hebben twee huizen", "huis"],
  ["hond", "Hoe heten mijn honden?"],
  ["Bilförsäkringen går ut i maj", "bil, försäkring"],
  ["Jeg bor i Århus", "Aarhus, Arhus"],
  ["Vi flytter til Tromsø", "Tromsoe, flytte"],
  ["Tandlægetiden er på mandag", "tandlaege, tid"],
  ["Koirani nimi on Musti", "koira, koiralle"],
  ["Asun Helsingissä", "Helsinki"],
  ["Hammaslääkäriaika on maanantaina", "hammaslääkäri, aika, maanantai"],
  ["A házunkban három szoba van", "ház, szobák"],
  ["Köpeğimin adı Karabaş", "köpek, köpekler"],
  ["Evimiz Ankara'da", "ev, evde"],
  ["Compré dos lápices", "lápiz, comprar"],
  ["Mes chevaux sont à la ferme", "cheval"],
  ["I miei gatti dormono", "gatto, dormire"],
  ["Tenho duas reuniões amanhã", "reunião"],
  ["Mieszkam w Warszawie", "Warszawa, mieszkać"],
])("%s is found by each of: %s", (text, queries) => {
  expect(queries.split(", ").filter((query) => !finds(text, query))).toEqual([]);
});

test.each([
  ["I bought a new carpet", "car, carp, pet"],
  ["Passport renewal", "port, pass"],
  ["Credit card", "car, cart"],
  ["car", "card, career"],
  ["restaurant", "rest"],
  ["The poet is blue", "pot, blu"],
  ["Maria is my sister", "Mario, Marie"],
  ["Die Rechnung ist bezahlt", "Wohnung, Zeitung"],
  ["Solamente tengo un martillo", "sol, mar, mente"],
])("%s is found by none of: %s", (text, queries) => {
  expect(queries.split(", ").filter((query) => finds(text, query))).toEqual([]);
});

test("English adds no tokens, and a text or query of any length adds a bounded number", () => {
  expect(formTokens("My grandmother's neighbourhood restaurant is closing on Wednesday.")).toEqual([]);
  const letters = (n) => [...String(n)].map((digit) => "bdfgklmnpr"[digit]).join("a");
  const long = Array.from({ length: 5000 }, (_, n) => `die Über${letters(n)}versicherung`).join(" und ");
  expect(formTokens(long).length).toBeGreaterThan(1000);
  expect(formTokens(long).length).toBeLessThan(12_000);
  expect([...queryForms(long).values()].flatMap(({ related }) => related).length).toBeLessThan(200);
});

test.each([
  "Got it.",
  "Got it, Ana! I’ll keep that in mind.",
  "Noted! Thanks for letting me know.",
  "You're welcome! Let me know if you need anything else.",
  "Alles klar, ich merke mir das.",
  "C'est noté, merci !",
  "Tamam, not aldım.",
  "Понял, спасибо!",
  "好的，我记住了。",
  "はい、わかりました。",
])("the reply %s says nothing", (text) => {
  expect(acknowledgementIn({ role: "assistant", text })).toBe("receipt");
});

test.each([
  "Yes, Tuesday",
  "Blue",
  "No",
  "OK, 12",
  "Thanks, Tuesday",
  "Roger",
  "I need help",
  "The update is done",
  "🍕",
  "好的，星期二",
])("the user's %s says something", (text) =>
  expect(acknowledgementIn({ role: "user", text })).toBeUndefined(),
);
