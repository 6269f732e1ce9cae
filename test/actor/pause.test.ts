import { expect, test } from "vitest";
import { z } from "zod";
import { agenda as entries } from "../../src/platform/scheduler/tables.ts";
import { newUser } from "../support/actor.ts";
import { extras } from "../support/worker.ts";

extras.tools.push({
  name: "remote",
  effect: "read",
  description: "remote",
  parameters: z.object({}),
  run: () => ({ text: "No result yet.", ask: "Waiting.", deferred: true }),
});

test("a turn whose results never come runs nothing while it waits, and ends when its time is up", async () => {
  const user = await newUser();
  const run = await user.say("use remote {}");
  const expiry = () =>
    user.inside(({ db }) =>
      db
        .select()
        .from(entries)
        .all()
        .find(({ job }) => job === "pause-expiry"),
    );
  await expect.poll(expiry).toBeDefined();
  expect(await user.inside(({ turns }) => turns.size)).toBe(0);

  const { lane, job, ref } = await expiry();
  await user.inside(({ agenda }) => agenda.schedule({ lane, job, ref }, Date.now()));
  expect(await user.outcome(run)).toEqual({
    status: "incomplete",
    text: expect.stringContaining("did not go on"),
  });
});
