import highlighter from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";

// biome-ignore format: a list of names
const LANGUAGES = {
  bash, c, cpp, csharp, css, diff, go, ini, java, javascript, json,
  python, rust, sql, typescript, xml, yaml,
};
for (const [name, language] of Object.entries(LANGUAGES)) highlighter.registerLanguage(name, language);

/** A streaming answer is highlighted on each update, which would be too slow for longer code. */
const MAX_CODE_LENGTH = 20_000;

/** Escaped HTML, or nothing if the code is to stay plain. */
export function highlight(code: string, language: string): string | undefined {
  if (code.length > MAX_CODE_LENGTH || !highlighter.getLanguage(language)) return undefined;
  return highlighter.highlight(code, { language }).value;
}
