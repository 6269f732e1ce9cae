import axe from "axe-core";
import { chromium } from "playwright-core";
import { ensureChromium } from "../../scripts/chromium.ts";

// On import, where a first install cannot run into a time-out.
const executablePath = await ensureChromium();

export const PASSWORD = "a long enough password";
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

export function launchBrowser() {
  return chromium.launch({
    executablePath,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--no-pings",
      "--use-fake-device-for-media-stream",
    ],
  });
}

/** A person at the web app, in a browser profile of their own. Options are those of a Playwright context. */
export async function visit(browser, url, options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(45_000);
  const faults = [];
  // Chromium reports a breach of the content security policy, and any failed request, as a console error.
  context.on("console", (line) => line.type() === "error" && faults.push(line.text()));
  context.on("weberror", (thrown) => faults.push(String(thrown.error())));
  const page = await context.newPage();
  await page.goto(url);

  const button = (name) => page.getByRole("button", { name, exact: true });
  const input = page.getByRole("textbox", { name: "Message" });
  const email = `${crypto.randomUUID()}@example.com`;
  const submit = async (action, password) => {
    await page.getByLabel("Email").fill(email);
    await page.getByLabel("Password").fill(password);
    await page.locator("form").getByRole("button", { name: action }).click();
  };

  return {
    context,
    page,
    email,
    faults,
    button,
    input,
    link: (name) => page.getByRole("link", { name }),
    signUp: () => submit("Sign up", PASSWORD),
    signIn: (password = PASSWORD) => submit("Sign in", password),
    signOut: () => button("Sign out").click(),
    async say(text) {
      await input.fill(text);
      await input.press("Enter");
    },
    /** The messages on screen, as lines of `speaker: text`. One still being written ends in ▌. */
    transcript: () =>
      page.getByRole("article").evaluateAll((messages) =>
        messages.map(
          // biome-ignore lint/performance/useDomNodeTextContent: only rendered text has breaks between blocks
          ({ ariaLabel, ariaBusy, innerText }) =>
            `${ariaLabel}: ${innerText.replace(/\s+/g, " ").trim()}${ariaBusy === "true" ? "▌" : ""}`,
        ),
      ),
    /** What axe finds wrong with the page as it is now. */
    async barriers() {
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate("axe.run({ preload: false })");
      return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    },
  };
}
