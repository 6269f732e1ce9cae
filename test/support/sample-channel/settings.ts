import { z } from "zod";
import { HttpUrl, optionalSettings } from "../../../src/platform/index.ts";

export const sampleSettings = optionalSettings({
  SAMPLE_API_URL: HttpUrl.describe("Sample's API server"),
  SAMPLE_TOKEN: z.string().describe("The bot's token"),
  SAMPLE_WEBHOOK_SECRET: z.string().describe("What Sample signs its events with"),
});

export type SampleSettings = NonNullable<ReturnType<typeof sampleSettings>>;
