export const MAX_PAGES = 100;

/** The pages of one of the protocol's lists. If the last one has a cursor, the list went on past `MAX_PAGES`. */
export async function* fetchPages<Page extends { nextCursor?: string | null | undefined }>(
  ask: (params: { cursor: string | undefined }) => Promise<Page>,
): AsyncGenerator<Page> {
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await ask({ cursor });
    yield page;
    if (!page.nextCursor) return;
    cursor = page.nextCursor;
  }
}
