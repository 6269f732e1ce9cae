import { join } from "node:path";
import type { Plugin } from "rolldown";
import { root } from "../system/paths.ts";

/** Each place where a document decides how much PDF.js allocates or does, and what is put after it. */
const METERS: [place: RegExp, code: string][] = [
  // The buffer that every filter unpacks into.
  [/let n=this\.minBufferLength;for\(;n<e;\)n\*=2;/, "spendOnPdf(n-t.byteLength);"],
  // The runtime's own unpacking goes round that buffer. Without it, PDF.js falls back on its own.
  [/try\{(?=let\{readable:n,writable:r\}=new DecompressionStream\(e\))/, "throw 0;"],
  [/decompress\(n\),(?=r\+=n\.outputUsed)/, "spendOnPdf(2*n.outputUsed),"],
  // Only a JPEG that poses as text is ever decoded.
  [/readBlock\(\)\{(?=this\.decodeImage\(\)\})/, "throw Error(`Not text`);"],
  [/getObj\(\)\{(?=let e=!1,t=this\.currentChar)/, "spendOnPdf(24);"],
  [/charsToGlyphs\(e\)\{/, "spendOnPdf(128+32*e.length);"],
  // Forms can draw each other many times over, packed or not.
  [/async getTextContent\(\{stream:e,[^}]*\}\)\{/, "spendOnPdf(1024+(e.end-e.start||0));"],
  [/for\(let a=t\.entryNum;a<s;\+\+a\)\{(?=t\.entryNum=a,t\.streamPos)/, "spendOnPdf(64);"],
];

/** Has PDF.js report its work to src/platform/formats/pdf-budget.ts, which stops it at a limit, and leaves out its image decoders. */
export const meteredPdfjs: Plugin = {
  name: "metered-pdfjs",
  resolveId: {
    filter: { id: /^#pdfjs-decoders$/ },
    handler: () => join(root, "src/platform/formats/no-pdf-images.ts"),
  },
  transform: {
    filter: { id: /unpdf[\\/]dist[\\/]pdfjs\.mjs$/ },
    handler(source) {
      const effort = JSON.stringify(join(root, "src/platform/formats/pdf-budget.ts"));
      return `import { spendOnPdf } from ${effort};\n${METERS.reduce(insert, source)}`;
    },
  },
};

function insert(source: string, [place, code]: (typeof METERS)[number]): string {
  if (source.split(place).length !== 2)
    throw new Error(`PDF.js has changed: scripts/worker/pdfjs.ts must find ${place} in it once.`);
  return source.replace(place, `$&${code}`);
}
