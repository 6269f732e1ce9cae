import { expect, test } from "vitest";
import { apiOf, dormouse, group, paused, signedUp } from "../../support/web-app.ts";

group("commands in the web chat", () => {
  test("answer beside a running turn, with buttons that work", async () => {
    const person = await signedUp();
    const release = paused("take your time");
    await person.say("take your time");
    await expect.poll(person.transcript).toContain("Dormouse: One,▌");
    await person.say("/model");
    await person.button("cheap").click();
    await expect.poll(person.transcript).toContain("Notice: This conversation now uses cheap.");
    expect(await person.barriers()).toEqual([]);

    release();
    await expect.poll(person.transcript).toContain("Dormouse: One, two.");
    await person.say("which model");
    await expect.poll(() => dormouse.model.cheap.requests("which model")).not.toEqual([]);
  });

  test("hand the conversation to a team, and a mention gives one message to an agent", async () => {
    const person = await signedUp();
    const agents = { cook: { display_name: "Cook" } };
    const teams = { panel: { display_name: "Panel", agents: ["assistant", "cook"], mode: "collaborate" } };
    await (await apiOf(person)).ok("PUT", "/api/config", { agents, teams });
    await person.say("/agents");
    await person.button("Panel").click();
    await expect.poll(person.transcript).toContain("Notice: Panel answers here now.");
    await person.say("supper");
    await person.page.getByRole("article", { name: "Panel" }).getByText("Echo: supper").waitFor();
    expect(dormouse.model.requests("supper")).toHaveLength(3);
    await person.say("@cook pudding");
    await person.page.getByRole("article", { name: "Cook" }).getByText("Echo: @cook pudding").waitFor();
  });
});
