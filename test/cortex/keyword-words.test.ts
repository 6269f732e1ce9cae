import { expect, test } from "vitest";
import { classifyVoice } from "../../src/cortex/search/text/voice.ts";
import { excerpt, keywords } from "../../src/cortex/search/text/words.ts";

test.each([
  ["Café Zoë", "cafe zoe"],
  ["cafe\u0301", "café"],
  ["Straße", "STRASSE"],
  ["ＷｉＦｉ １２３", "wifi 123"],
  ["ｶﾒﾗ", "カメラ"],
  ["İstanbul Łódź", "istanbul lodz"],
  ["co\u00adoperate", "cooperate"],
  ["bought bikes", "buying a bike"],
  ["Ana’s children", "ana child"],
  ["ΟΔΟΣ", "οδός"],
  ["ёлка", "елку"],
  ["собакой", "собаки"],
  ["السَّيَّارَة", "سيارتي"],
  ["٢٠٢٤ २०२४ ๒๐๒๔", "2024"],
  ["किताबें", "किताब"],
  ["कुत्ते", "कुत्ता"],
])("%s and %s have the same keywords", (a, b) => {
  expect(keywords(a)).not.toEqual([]);
  expect(keywords(a)).toEqual(keywords(b));
});

test.each([
  ["I won't", "I won"],
  ["काम", "कम"],
  ["ガス", "カス"],
  ["我的猫", "我的狗"],
  ["мой дом", "мой кот"],
])("%s and %s share none", (a, b) => {
  expect(keywords(a).filter((word) => keywords(b).includes(word))).toEqual([]);
});

test.each([
  ["北京", "我下个月去北京出差"],
  ["猫", "我养了一只猫"],
  ["iPhone", "我的iPhone坏了"],
  ["ラーメン", "東京でラーメンを食べた"],
  ["서울", "저는 서울에서 살아요"],
  ["กาแฟ", "ฉันชอบดื่มกาแฟตอนเช้า"],
  ["🍕", "dinner was🍕"],
])("the keywords of %s are among those of %s", (word, sentence) => {
  expect(keywords(word)).not.toEqual([]);
  expect(keywords(sentence)).toEqual(expect.arrayContaining(keywords(word)));
});

test("stop words count only when there are no others", () => {
  expect(keywords("what is the plan")).toEqual(["plan"]);
  expect(keywords("to be or not to be")).toEqual(["to", "be", "or", "not"]);
});

test("an excerpt starts near the passage with most of the query's words", () => {
  const filler = "Nothing of note happened then. ".repeat(40);
  const shown = excerpt(`A key. ${filler}The spare keys are under the flowerpot. ${filler}`, "spare key");
  expect(shown.slice(0, 200)).toMatch(/^….*spare keys are under the flowerpot/);
  expect(excerpt(`${"今天天气很好。".repeat(99)}钥匙在花盆下面。`, "钥匙在哪").slice(0, 200)).toContain(
    "钥匙",
  );
  expect(excerpt(filler, "spare key")).toBe(filler);
});

test.each([
  ["What is my dog's name?", "question"],
  ["whats my dog called", "question"],
  ["我的狗叫什么？", "question"],
  ["My dog is Rex, can you remember that?", "statement"],
  ["Can you remember that my dog is Rex?", "statement"],
  ["I got a dog. What should I call him?", "statement"],
  ["When I was young I had a dog", "statement"],
])("%s is a %s", (text, voice) => {
  expect(classifyVoice({ role: "user", text })).toBe(voice);
});
