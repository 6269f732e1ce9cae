// What the forms of a word have in common, in languages other than English. One word rarely shows which language it
// is in, so it gets every root that the endings of any of them allow.
import { foldText, withoutDigraphs } from "./words.ts";

/** Spelled as `simplifySpelling` leaves them: with no accents and no doubled letters. */
const ENDINGS = {
  germanic: "[aeo]?r?n?[ae]?s?|[aeu]t[s]?|e?[mt]|e?st|[ae]?[dt]e[nt]?|d|[ept]?jes?|(?:er|st)e[mnrs]",
  romance: `[aeio]s?|x|a(?:l|ux|is|o)|h[ei]|[aei](?:re?|mos|[mn]|ndo|te|va|ba)|[aiu][dt][aeio]s?|i(?:a|amo|endo|eron)
    |aron|[ao]no|ou|e[iz]|ons|[ae]nt|ai[st]?|aient|u?l(?:ui)?|[ei]?l(?:e|or)`,
  slavic: "[uy]|[aeioy]m[aiu]?|[aeiy]ch|o[vw](?:[aeiy]|ie|a[ct])?|e(?:go|ho|j)|i[eu]|[aei][ct]|uj[ei]",
  turkish: `(?:l[ae]r)?(?:[iu]?[mn](?:[iu]z)?|s?[iu])?(?:[yn]?[aeiu]|n?[dt][ae](?:n|ki)?|n?[iu]n|y?l[ae])?(?:[dt][iu]r)?
    |m[ae]k|[iu]?yor(?:u[mz]|sun|lar)?|[dt][iu][kmn]|y?[ae]c[ae](?:k|gi[mz])|m[iu]s`,
  finnish: "[aeiou]?[ij]?(?:st?a|lt?a|le|na|ks[ei]|t?a|[dt]?en|[nt])?(?:ni|si|me|ne|nsa)?|nen|se[nt]",
  hungarian: `(?:[aeo]?[dkm]|j?[ae](?:i(?:[dkm]|nk)?)?|u?nk|j?uk)?
    (?:b[ae]n?|[brt]ol|r[ae]|n[ae][kl]|h[eo]z|v?[ae]l|[aeo]?[nt]|ig|ert)?`,
};
const ENDING = new RegExp(`^(?:${Object.values(ENDINGS).join("|").replace(/\s/g, "")})$`);
const MAX_ENDING = 12;
const MIN_ROOT = 3;
/** Turkish and Hungarian have common nouns of two letters, such as "ev" and "út". */
const SHORT_ROOT = /^(?:[aeiou][^aeiou]|su)$/;
/** German and Dutch: "gekauft" is a form of "kaufen". */
const PARTICIPLE = /^ge(.{3,}(?:[dt]|en))$/;
/** A root's last consonant changes before an ending: "kitap" and "kitabı", "huis" and "huizen", "lápiz" and "lápices". */
const VOICELESS: Partial<Record<string, string>> = { b: "p", c: "s", d: "t", g: "k", v: "f", z: "s" };

/** Evens out what changes between a word's forms and spellings: "kat" and "katten", "Tür" and "Tuer". */
export function simplifySpelling(word: string): string {
  return withoutDigraphs(foldText(word)).replace(/(.)\1+/g, "$1");
}

export function devoice(root: string): string {
  const last = VOICELESS[root.slice(-1)];
  return last ? root.slice(0, -1) + last : root;
}

/** A simplified word itself, and what is left of it without each ending that it may have. */
export function possibleRoots(word: string): string[] {
  const roots = [word];
  for (let cut = word.length - 1; cut >= Math.max(2, word.length - MAX_ENDING); cut--) {
    const root = word.slice(0, cut);
    const isLongEnough = cut >= MIN_ROOT || (word.length > MIN_ROOT && SHORT_ROOT.test(root));
    if (isLongEnough && ENDING.test(word.slice(cut))) roots.push(root);
  }
  const [, verb] = PARTICIPLE.exec(word) ?? [];
  return verb ? [...roots, verb.replace(/(?:[dt]|en)$/, "")] : roots;
}
