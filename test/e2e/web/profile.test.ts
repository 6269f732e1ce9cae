import { expect, test } from "vitest";
import { PHONE } from "../../support/browser.ts";
import { DARK, onPages } from "../../support/pages.ts";
import { arrive, dormouse, group } from "../../support/web-app.ts";
import { facts, scriptWriteBack } from "../../support/write-back.ts";

group(
  "the profile",
  () => {
    test.for([
      ["a desktop", {}],
      ["a phone", { ...PHONE, ...DARK }],
    ])(
      "has the name from sign-up and what was just said, and is corrected on %s",
      async ([device, options]) => {
        const { model } = dormouse;
        const { finds } = scriptWriteBack(model.cheap);
        finds("My sister is allergic to peanuts", facts("My sister is allergic to peanuts"));
        const person = await arrive(options);
        await person.page.getByLabel("Name").fill("Wren");
        await person.signUp();
        await person.page.getByText("What’s on your mind").waitFor();
        const me = await onPages(person);
        await me.user.store({ type: "constraint", statement: "No calls after nine", strength: "hard" });
        await me.user.store({ type: "preference", topic: "food", value: "coriander", polarity: "avoid" });
        await me.user.ask("My sister is allergic to peanuts");

        await me.open("memory", "profile");
        await me.page.getByRole("main").getByText("Wren").waitFor();
        await me.lists("Your rules", "No calls after nine");
        await me.lists("You and your life", "allergic to peanuts");
        await me.isUsable();
        await me.choose("My sister", "Correct");
        await me.submit("Save", { Statement: "My sister is allergic to walnuts" });
        await me.lists("You and your life", "walnuts");

        await me.user.ask(`Who am I on ${device}?`, "another");
        const [{ messages }] = model.requests(`Who am I on ${device}`);
        expect(messages[0].content).toMatch(/^(?!.*peanuts).*name is "Wren".*allergic to walnuts/s);
      },
    );
  },
  { WRITE_BACK_SECONDS: "3600" },
);
