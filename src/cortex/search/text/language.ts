// Guesses what kind of language a text in Latin letters is in. Cutting words into parts finds "Zahnarzt" in
// "Zahnarzttermin", but in English it would find "car" in "carpet".

/**
 * - `compounding`: joins words or strings suffixes together, as German, Swedish, Turkish and Finnish do.
 * - `inflecting`: mostly changes endings, as the Romance and Slavic languages do.
 * - `unknown`: a few words that show no sign of any language.
 * - `other`: a longer text that is none of these, such as a list, a log or a language that is not known here.
 */
export type Language = "english" | "compounding" | "inflecting" | "unknown" | "other";

/** No word in these lists is a common word of another list's languages. */
const ENGLISH =
  wordSet(`about after all and any are be been before birthday bought but called can could did does
from get goes going good got has he his how if into it its just know like likes live lives love loves made make my
name need needs new next not now one or our out please prefer prefers really said she should some than thank thanks
that the their them then there they this time up user very want wants were what when where which who why with work
works would yes you your`);

const COMPOUNDING =
  wordSet(`aber auch auf aus bei beim das dass dem den der ein eine einem einen einer für gibt habe
haben heißt ich ihr ihre im ist kein keine mein meine meinem meinen meiner mich mir mit nach nicht noch oder sein
seine sich sind über und uns unser unsere vom von vor wann welche wer wie wir wird wo wurde zu zum zur
bin bitte drei geht hatte immer jeden kann muss schon sehr seit soll zwei
aan bij dat deze een geen heb hebben heeft heet het hij hoe ik maar mijn naar niet ons onze ook op uit voor waar wanneer
twee wat wij zij zijn
att av det ett från för gik har hedder heter hur hva hvad hvor hvornår ikke inte jag jeg med min mitt när når och og på
som til vad vår är
için bir bu çok değil hangi ile kadar mı nasıl nedir nerede benim bizim şu yok
että ja jos kanssa kuin kuka kun mikä milloin minun minä missä mitä mutta olen oli ovat tämä
az egy és hogy hol meg mikor nagyon vagy`);

const INFLECTING =
  wordSet(`au aux avec avons deux cette chez dans elle est et je les leur mes mon notre nous où pas quand
quel quelle qui sont suis sur une vous
como con cuándo cuál dónde está están las llama los mis muy nuestra nuestro para pero por que qué tengo tiene una y
com dos é em meu meus minha minhas não nossa nosso onde qual quando tem tenho uma você
abbiamo ho che chiama degli del della di è gli il miei mio nel nella perché questa questo sono
este mea pentru și sunt
czy dla dwa dwie mam mamy gdzie jak jest jestem kiedy moja moje mój się w z jsem jsou kde kdy mám máme můj v`);

/** Words of both kinds of language, but not of English. */
const EITHER = wordSet("da de des du el en er es la le ma mi na ne nem nie se si um un ve");

const ENGLISH_SPELLING = /^(?:th|wh|sh)|ght|ea[^u]|(?:th|sh|[aeo]ys?|[eo]ws?|ness|..[^h]ed|[^aeiou]ly)$/;
const FOREIGN_SPELLING =
  /[^a-z]|sch(?!o|e[dm])|[^a]cht|[^aeiouyz]z|z[^aeiouylz]|aa|ii|uu|kk|ij|[^cs]k[jrtv]|(?:^|[aeiou])k[aou](?!y)|j[^aeiou]|[^aeioubdn]j|[aeu]h[lmnr]|...(?:ung(?:s|en|$)|ingen$|heid$)/;
/** Names end like this in English text too, so it counts only in lower case. */
const FOREIGN_ENDING = /^\p{Ll}{3,}[aiou]$/u;

const SAMPLED_WORDS = 100;
/** A sentence in one of the other languages has a listed word or an accent at least once in this many words. */
const WORDS_PER_SIGN = 10;

/** `words` are as they were written. */
export function guessLanguage(words: readonly string[]): Language {
  const sample = words.slice(0, SAMPLED_WORDS);
  const count = { english: 0, compounding: 0, inflecting: 0, foreign: 0, signs: 0 };
  for (const word of sample) {
    const lower = word.toLowerCase();
    if (ENGLISH.has(lower)) count.english += 2;
    else if (isFunctionWord(lower)) {
      count.foreign += 2;
      count.signs += 1;
      count.compounding += Number(COMPOUNDING.has(lower));
      count.inflecting += Number(INFLECTING.has(lower));
    } else if (looksForeign(word)) {
      count.foreign += 1;
      count.signs += Number(/[^a-z]/.test(lower));
    } else if (word === "I" || word === "s" || (word.length < 10 && ENGLISH_SPELLING.test(lower))) {
      count.english += 1;
    }
  }
  if (count.english > count.foreign) return "english";
  if (count.signs < Math.floor(sample.length / WORDS_PER_SIGN)) return "other";
  if (count.foreign === 0) return "unknown";
  return count.inflecting > count.compounding ? "inflecting" : "compounding";
}

/** Whether a word in lower case is an article, a pronoun or the like in a language other than English. */
export function isFunctionWord(word: string): boolean {
  return COMPOUNDING.has(word) || INFLECTING.has(word) || EITHER.has(word);
}

export function looksForeign(word: string): boolean {
  return hasForeignSpelling(word) || FOREIGN_ENDING.test(word);
}

export function hasForeignSpelling(word: string): boolean {
  return FOREIGN_SPELLING.test(word.toLowerCase());
}

function wordSet(words: string): Set<string> {
  return new Set(words.split(/\s+/));
}
