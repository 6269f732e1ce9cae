import { z } from "zod";
import { orEmpty } from "../../actor/config/config.ts";
import type { Section } from "../../actor/interfaces/config-section.ts";

const Preferences = z.strictObject({
  quiet_ms: z
    .int()
    .min(0)
    .max(30_000)
    .default(0)
    .describe("How long a text waits for its sender's next, to be answered with it"),
});

export const matrixSection: Section<z.infer<typeof Preferences>> = {
  key: "matrix",
  schema: orEmpty(Preferences),
};
