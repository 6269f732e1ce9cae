import { z } from "zod";
import { type ConfigSection, orEmpty } from "../../actor/index.ts";

const Preferences = z.strictObject({
  quiet_ms: z
    .int()
    .min(0)
    .max(30_000)
    .default(0)
    .describe("How long a text waits for its sender's next, to be answered with it"),
});

export const matrixSection: ConfigSection<z.infer<typeof Preferences>> = {
  key: "matrix",
  schema: orEmpty(Preferences),
};
