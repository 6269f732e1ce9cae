/** Stands in for PDF.js's image decoders, which would be 1.3 MB of the bundle. Reading text never calls them. */
export function loadDecoder(): Promise<never> {
  return Promise.reject(new Error("Images in a PDF are not read."));
}
