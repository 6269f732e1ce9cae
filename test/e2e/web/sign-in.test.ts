import { afterAll, expect, test } from "vitest";
import { PASSWORD, PHONE } from "../../support/browser.ts";
import { startMail, startProvider } from "../../support/sign-in-services.ts";
import { operatorOf } from "../../support/visitor.ts";
import { arrive, dormouse, group, scrollsSideways, shows, signedUp } from "../../support/web-app.ts";

const [mail, provider] = await Promise.all([startMail(), startProvider()]);
afterAll(() => [mail, provider].forEach(({ stop }) => void stop()));

const inChat = ({ input }) => input.waitFor();
const alertOf = ({ page }) => page.getByRole("alert").innerText();

async function openAccount({ link }) {
  await link("Settings").click();
  await link("Account").click();
}

group("a passkey", () => {
  test("is added under Account, signs in by itself, and stops when it is removed", async () => {
    const person = await arrive({ provokes: /status of 401/ });
    const { page, context, button, link } = person;
    await page.goto(dormouse.url.replace("127.0.0.1", "localhost"));
    const devtools = await context.newCDPSession(page);
    await devtools.send("WebAuthn.enable");
    await devtools.send("WebAuthn.addVirtualAuthenticator", {
      options: {
        protocol: "ctap2",
        transport: "internal",
        hasResidentKey: true,
        hasUserVerification: true,
        isUserVerified: true,
      },
    });
    await person.signUp();
    await person.say("hello");
    await openAccount(person);
    await button("Add a passkey").click();
    await page.getByRole("button", { name: "Remove" }).waitFor();
    await button("Add a passkey").click();
    expect(await alertOf(person)).toMatch(/already has a passkey/);
    expect(await person.barriers()).toEqual([]);

    await link("Back to chat").click();
    await person.signOut();
    await button("Use a passkey").click();
    await link("hello").click();
    await shows(person, "You: hello", "Dormouse: Echo: hello");

    await openAccount(person);
    await page.getByRole("button", { name: "Remove" }).click();
    await button("Remove").click();
    await page.getByRole("list", { name: "Passkeys" }).waitFor({ state: "detached" });
    await link("Back to chat").click();
    await person.signOut();
    await button("Use a passkey").click();
    expect(await alertOf(person)).toMatch(/belongs to no account/);
  });
});

group("with no sender", () => {
  test("another device is signed out from the list, and the password is changed", async () => {
    const laptop = await signedUp({ provokes: /status of 400/ });
    const phone = await arrive({ ...PHONE, provokes: /status of 401/ });
    await phone.button("Sign in").click();
    await phone.page.getByLabel("Email").fill(laptop.email);
    await phone.page.getByLabel("Password").fill(PASSWORD);
    await phone.page.keyboard.press("Enter");
    await inChat(phone);

    await openAccount(laptop);
    await laptop.page.getByText("This device").waitFor();
    await laptop.page.getByRole("list", { name: "Sessions" }).getByRole("button").click();
    await laptop.page.getByText("That device is signed out.").waitFor();
    await phone.page.reload();
    await phone.page.getByText("Your session has ended").waitFor();

    await laptop.button("Change password").click();
    await laptop.page.getByLabel("Current password").fill("not it");
    await laptop.page.getByLabel("New password").fill("battery staple");
    await laptop.button("Change").click();
    expect(await alertOf(laptop)).toBe("The current password is wrong.");
    await laptop.page.getByLabel("Current password").fill(PASSWORD);
    await laptop.button("Change").click();
    await laptop.page.getByText("It is changed").waitFor();
    await phone.page.getByLabel("Password").fill("battery staple");
    await phone.page.keyboard.press("Enter");
    await inChat(phone);
  });

  test("a forgotten password leads to the operator, whose link sets a new one", async () => {
    const person = await signedUp();
    await person.signOut();
    await person.button("Forgot your password?").click();
    await person.page.getByText("Ask whoever runs it for a reset link").waitFor();

    const operator = await operatorOf(dormouse);
    const { accounts } = await operator.ok("GET", `/api/operator/accounts?q=${person.email}`);
    await person.page.goto((await operator.ok("POST", `/api/operator/accounts/${accounts[0].id}/reset`)).url);
    await person.page.getByLabel("New password").fill("battery staple");
    await person.page.keyboard.press("Enter");
    await inChat(person);
    expect(person.page.url()).not.toContain("reset");
  });
});

group(
  "with a sender, on a phone",
  () => {
    /** The link's own origin is PUBLIC_URL, and the Worker's port is not known until it has started. */
    const open = async ({ page, email }, purpose) =>
      page.goto(`${dormouse.url}/${new URL((await mail.link(email, purpose)).url).hash}`);

    test("an address is confirmed, and a forgotten password is reset, by email", async () => {
      const person = await arrive({ ...PHONE, colorScheme: "dark", provokes: /status of 410/ });
      const { page, button } = person;
      await person.signUp();
      await page.getByText(`We have sent an email to ${person.email}`).waitFor();
      expect([await person.barriers(), await scrollsSideways(page.locator("html"))]).toEqual([[], false]);
      await open(person, "verify");
      await page.getByText("Your address is confirmed").waitFor();
      expect(await page.getByLabel("Email").inputValue()).toBe(person.email);
      await open(person, "verify");
      expect(await alertOf(person)).toMatch(/used already/);

      await button("Forgot your password?").click();
      await page.getByLabel("Email").fill(person.email);
      await button("Email me a link").click();
      await page.getByText("is on its way").waitFor();
      await open(person, "reset");
      await page.getByLabel("New password").fill("battery staple");
      expect(await person.barriers()).toEqual([]);
      await button("Save and sign in").click();
      await inChat(person);
    });

    test("a provider that has not confirmed the address signs nobody up", async () => {
      const person = await arrive(PHONE);
      provider.person = { sub: "unconfirmed", email: person.email, email_verified: false };
      await person.button("Continue with Example").click();
      expect(await alertOf(person)).toMatch(/Confirm your email address with the provider/);
    });
  },
  { ...mail.settings, ...provider.settings, PUBLIC_URL: "https://dormouse.example" },
);

group(
  "a provider",
  () => {
    const invitation = async () => (await operatorOf(dormouse)).ok("POST", "/api/operator/invitations", {});

    test("sends a person to the operator when the provider refuses the callback", async () => {
      const person = await arrive({ hash: "#provider=back&fault=redirect_uri_mismatch" });
      expect(await alertOf(person)).toContain("Tell the operator");
    });

    test("signs up someone who is invited, and signs them in again", async () => {
      const person = await arrive();
      const { page, button } = person;
      provider.person = undefined;
      await button("Continue with Example").click();
      expect(await alertOf(person)).toBe("The provider did not sign you in.");

      provider.person = { sub: "invited", email: person.email, name: "From the provider" };
      await button("Continue with Example").click();
      await page.getByText("needs an invitation").waitFor();
      expect(await person.barriers()).toEqual([]);
      await page.getByLabel("Invitation").fill((await invitation()).url);
      await button("Continue with Example").click();
      await person.say("hello");
      await page.getByText("From the provider").waitFor();
      await person.link("hello").waitFor();
      await page.getByText("Echo: hello").first().waitFor();

      await person.signOut();
      await button("Continue with Example").click();
      await person.link("hello").waitFor();
    });

    test("enters an account of the same address only once its owner has connected it", async () => {
      const person = await signedUp({ hash: `#invitation=${(await invitation()).code}` });
      const { button, link } = person;
      provider.person = { sub: "same address", email: person.email };
      await person.signOut();
      await button("Continue with Example").click();
      expect(await alertOf(person)).toMatch(/already has an account/);

      await person.signIn();
      await openAccount(person);
      await button("Connect Example").click();
      await button("Disconnect Example").waitFor();
      await link("Back to chat").click();
      await person.signOut();
      await button("Continue with Example").click();
      await openAccount(person);
      await button("Disconnect Example").click();
      await button("Connect Example").waitFor();
    });
  },
  { ...provider.settings, SIGNUP: "invite" },
);
