import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { allText, exportOf, importInto } from "../../support/archive.ts";
import { startDormouse } from "../../support/dormouse.ts";

/** A statement, and a question that shares as little with it as people's questions do. */
const SCRIPTS = [
  ["accents", "Zoë's café is in São Paulo", "where is zoe's cafe"],
  ["accents in the question", "The creme brulee was burnt", "crème brûlée?"],
  ["ß", "Ich wohne in der Hauptstraße", "HAUPTSTRASSE"],
  ["full-width forms", "The router is model AX3000", "ＡＸ３０００"],
  ["Chinese", "我女儿对花生过敏", "哪些零食里有花生？"],
  ["one Chinese character", "家里养了一只猫", "我的猫叫什么？"],
  ["Japanese", "来月は京都へ旅行します", "京都のホテルはどこ？"],
  ["katakana", "毎朝コーヒーを飲みます", "ｺｰﾋｰは好き？"],
  ["Korean", "제 동생은 부산에서 일해요", "부산에 누가 있어?"],
  ["Thai", "ฉันแพ้กุ้งทะเล", "กินกุ้งได้ไหม"],
  ["Russian", "Мою собаку зовут Шарик", "Чем кормить собак?"],
  ["Arabic", "سيارتي زرقاء", "ما لون السَّيَّارة؟"],
  ["Hindi", "मेरी बहन दिल्ली में रहती है", "बहनों का पता क्या है?"],
];

let dormouse;
let remembering;
let importing;

const recall = async (user, query, limit = 10) =>
  (await user.ok("GET", `/api/recall?limit=${limit}&q=${encodeURIComponent(query)}`)).hits;
const remember = async (user, statement) =>
  (await user.ok("POST", "/api/memories", { type: "fact", statement })).id;
const importEach = (user, texts, at = "2024-03-05T10:00:00Z") =>
  user.ok("POST", "/api/conversations/import", {
    conversations: texts.map((text) => ({
      name: crypto.randomUUID(),
      messages: [{ id: "1", role: "user", text, at }],
    })),
  });

beforeAll(async () => {
  dormouse = await startDormouse();
  [remembering, importing] = [await dormouse.newUser(), await dormouse.newUser()];
  const statements = SCRIPTS.map(([, statement]) => statement);
  for (const statement of statements) await remember(remembering, statement);
  await importEach(importing, statements);
});
afterAll(() => dormouse.stop());

test.each(SCRIPTS)("memories and messages are found with %s", async (_, statement, question) => {
  expect((await recall(remembering, question))[0]).toMatchObject({ kind: "memory", text: statement });
  expect((await recall(importing, question))[0]).toMatchObject({ kind: "message", text: statement });
});

test("query syntax is just text", async () => {
  const user = await dormouse.newUser();
  const id = await remember(user, "The well-known bakery is near the station");
  await remember(user, "Tea at five");
  const queries = [
    '"bakery',
    'the "bakery"',
    "bakery*",
    "-bakery",
    "well-known",
    "NEAR",
    "NEAR(bakery cake, 2)",
  ];
  for (const query of [
    ...queries,
    "cake AND bakery",
    "NOT bakery",
    "tokens:bakery",
    "^bakery) OR (",
    "bakery%_\\",
  ]) {
    expect(
      (await recall(user, query)).map((hit) => hit.id),
      query,
    ).toEqual([id]);
  }
  for (const query of ["", " ", '"', "*", "-", "+", "_", "@", "()"])
    expect(await recall(user, query), query).toEqual([]);
});

test("a query of stop words alone finds them", async () => {
  const user = await dormouse.newUser();
  const id = await remember(user, "Favourite band: The Who");
  await remember(user, "Tea at five");
  expect((await recall(user, "the who")).map((hit) => hit.id)).toEqual([id]);
});

test("a phrase of over 60 bytes is searched for, filtered by and forgotten", async () => {
  const user = await dormouse.newUser();
  const phrase = "the spare key is under the third flowerpot beside the garden shed";
  const id = await remember(user, `Note: ${phrase}`);
  await remember(user, "Tea at five");
  expect((await recall(user, phrase)).map((hit) => hit.id)).toEqual([id]);
  const { memories } = await user.ok("GET", `/api/memories?text=${encodeURIComponent(phrase)}`);
  expect(memories.map((memory) => memory.id)).toEqual([id]);
  expect((await user.ok("POST", "/api/forget", { text: phrase })).erased).toBe(1);
  expect(await recall(user, phrase)).toEqual([]);
});

test("101 ids can be matched, listed, pasted into a query and forgotten at once", async () => {
  const user = await dormouse.newUser();
  const ids = [];
  for (let n = 0; n < 101; n++) ids.push(await remember(user, `Parcel number${n}`));
  await importEach(user, Array(101).fill("A parcel came"));
  expect(await recall(user, "parcel", 100)).toHaveLength(100);
  const { memories } = await user.ok("GET", "/api/memories?text=parcel&limit=500");
  expect(memories.map(({ id }) => id).sort()).toEqual(ids.toSorted());
  expect((await recall(user, `${ids.join(" ")} number7`))[0].id).toBe(ids[7]);
  expect((await user.ok("POST", "/api/forget", { text: "parcel" })).erased).toBe(202);
  expect(await recall(user, "parcel")).toEqual([]);
});

test("a date finds that day's talk", async () => {
  const user = await dormouse.newUser();
  await importEach(user, ["We planned the move"]);
  await importEach(user, ["We chose a sofa"], new Date(Date.now() - 3 * 24 * 60 * 60_000).toISOString());
  const texts = async (query) => (await recall(user, query)).map(({ text }) => text);
  expect(await texts("5 March 2024")).toEqual(["We planned the move"]);
  expect(await texts("what did we discuss in the past week?")).toEqual(["We chose a sofa"]);
});

test("a turn is given what was said in another conversation, by the rare word of a long message", async () => {
  const user = await dormouse.newUser();
  await user.ask("My locker at the 体育馆 has the code 7391", "first");
  const padding = Array.from({ length: 500 }, (_, n) => `padding${n}`).join(" ");
  dormouse.model.on("padding0", (request) => [request.prompt.includes("7391") ? "known" : "unknown"]);
  expect((await user.ask(`${padding} 体育馆?`, "second")).text).toBe("known");
});

describe("a memory's search terms", () => {
  const DENTIST = "Mein Zahnarzt heißt Weber";
  const texts = async (user, query) => (await recall(user, query)).map(({ text }) => text);
  const revise = (user, id, statement, more) =>
    user.ok("PUT", `/api/memories/${id}`, { type: "fact", statement, ...more });

  test("find it from another language, after a rebuild and an import too, and no model sees them", async () => {
    const [user, heir] = [await dormouse.newUser(), await dormouse.newUser()];
    const id = await user.store(DENTIST, { terms: ["dentist", "molars", "歯医者"] });
    await user.ok("POST", "/api/journal/rebuild");
    await importInto(dormouse, heir, await exportOf(user));
    for (const each of [user, heir]) {
      expect(await texts(each, "Who is my dentist?")).toEqual([DENTIST]);
      expect(await texts(each, "歯医者は誰？")).toEqual([DENTIST]);
      expect((await each.ok("GET", `/api/memories/${id}`)).terms).toEqual(["dentist", "molars", "歯医者"]);
    }
    expect(await user.use("memory_read", { id })).toContain(DENTIST);
    expect(await user.use("remember", { statement: DENTIST })).toContain("Already remembered");
    expect(JSON.stringify(dormouse.model.requests())).not.toContain("molars");
  });

  test("outlast a correction, unless it removes their word or changes the subject", async () => {
    const user = await dormouse.newUser();
    const id = await user.store(DENTIST, { terms: ["dentist", "Dr Weber"] });
    expect((await revise(user, id, "Mein Zahnarzt heißt Lang")).terms).toEqual(["dentist"]);
    expect(await texts(user, "dentist")).toEqual(["Mein Zahnarzt heißt Lang"]);
    expect((await revise(user, id, "Ich fahre gern Rad")).terms).toEqual([]);
    expect((await revise(user, id, "Ich fahre gern Rad", { terms: ["bike"] })).terms).toEqual(["bike"]);
    expect(await texts(user, "dentist")).toEqual([]);
  });

  test("are forgotten as its words, and go with the earlier version that they came from", async () => {
    const user = await dormouse.newUser();
    await user.store(DENTIST, { terms: ["dentist"] });
    const id = await user.store("The new flat is in Munich", { terms: ["Monaco di Baviera"] });
    await revise(user, id, "The new flat is in Ghent");
    for (const text of ["dentist", "Munich"]) await user.ok("POST", "/api/forget", { text });
    expect(await allText(await exportOf(user))).not.toMatch(/Zahnarzt|dentist|Baviera/);
    expect(await texts(user, "flat")).toEqual(["The new flat is in Ghent"]);
  });
});

describe("another form of a word", () => {
  const FORMS = [
    ["Mein Zahnarzttermin ist am Montag", "Zahnarzt"],
    ["Kedimin adı Pamuk", "kedi"],
    ["Ich wohne in München", "Muenchen"],
    ["Jeg er født i Aalborg", "Ålborg"],
    ["Mijn zorgverzekering loopt af", "Welke verzekeringen heb ik?"],
    ["Koira on nimeltään Musti", "Mitä ostan koiralleni?"],
    ["Mis perros son negros", "perra"],
  ];
  const texts = async (user, query) => (await recall(user, query)).map(({ text }) => text);

  test("finds a memory and a message", async () => {
    const user = await dormouse.newUser();
    for (const [text] of FORMS) await user.store(text);
    await importEach(
      user,
      FORMS.map(([text]) => text),
    );
    for (const [text, query] of FORMS)
      expect(await recall(user, query)).toMatchObject([
        { kind: "memory", text },
        { kind: "message", text },
      ]);
  });

  test("ranks below the word itself, and in English is not cut out of a longer word", async () => {
    const user = await dormouse.newUser();
    for (const text of ["Das Auto ist rot", "Die Autobahn ist voll", "My car is red", "My carpet is red"])
      await user.store(text);
    expect(await texts(user, "Auto")).toEqual(["Das Auto ist rot", "Die Autobahn ist voll"]);
    expect(await texts(user, "car")).toEqual(["My car is red"]);
  });

  test("is found under hundreds of newer messages that have it too", async () => {
    const user = await dormouse.newUser();
    const newer = Array.from(
      { length: 600 },
      (_, n) => `${n % 2 ? "Der Gartenzaun" : "Die Tomatensuppe"} ${n}`,
    );
    await importEach(user, ["Die Tomatenpflanzen sind im Gartenhaus", ...newer]);
    expect((await texts(user, "Tomaten im Garten"))[0]).toBe("Die Tomatenpflanzen sind im Gartenhaus");
  });
});

describe("acknowledgements", () => {
  async function userWho(...turns) {
    const user = await dormouse.newUser();
    const messages = turns.map((text, n) => ({
      id: `${n}`,
      role: n % 2 ? "assistant" : "user",
      text,
      at: "2024-03-05T10:00:00Z",
    }));
    await user.ok("POST", "/api/conversations/import", { conversations: [{ name: "chat", messages }] });
    return async (query) => (await recall(user, query)).map(({ text }) => text).sort();
  }

  test("are not recalled as neighbours, by their words or by their day", async () => {
    const told = ["The boat is blue", "The boat is in Kiel", "The boat leaks"];
    const find = await userWho(told[0], "Got it.", told[1], "Noted.", told[2], "Alles klar!", "Thanks!");
    for (const query of ["boat", "Thanks, where did I get the boat?", "5 March 2024"])
      expect(await find(query)).toEqual(told);
  });

  test("in an unlisted language are known by being repeated", async () => {
    const told = ["Mashua ni bluu", "Mashua iko Kiel", "Mashua inavuja"];
    const find = await userWho(...told.flatMap((text) => [text, "Nimeelewa."]));
    expect(await find("mashua")).toEqual(told.toSorted());
  });

  test.each(["Yes, Tuesday", "Blue", "Great!"])(
    "leave the answer %s to be found by its question",
    async (answer) => {
      const find = await userWho("Hello", "And the regatta?", answer, "Noted.");
      expect(await find("regatta")).toContain(answer);
      expect(await find("regatta")).not.toContain("Noted.");
    },
  );
});
