import { z } from "zod";
import type { TokenUsage } from "../../model.ts";

const Count = z.int().min(0).catch(0);

const ReportedUsage = z.object({
  prompt_tokens: Count,
  completion_tokens: Count,
  total_tokens: Count,
  prompt_tokens_details: z
    .object({ cached_tokens: Count, cache_write_tokens: Count, cache_creation_input_tokens: Count })
    .optional()
    .catch(undefined),
  /** DeepSeek. */
  prompt_cache_hit_tokens: Count,
  /** Moonshot and Together. */
  cached_tokens: Count,
  /** Mistral. */
  num_cached_tokens: Count,
  /** Gateways that pass on Anthropic's names. */
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
});

const Timings = z.object({ cache_n: Count });

/** A provider's token counts under any of their names. The cache figures are left out if it reported none. */
export function readUsage(reported: unknown, timings: unknown): Omit<TokenUsage, "estimated"> {
  const usage = ReportedUsage.safeParse(reported).data;
  if (!usage?.prompt_tokens) return { input: 0, output: usage?.completion_tokens ?? 0 };
  const details = usage.prompt_tokens_details;
  const cached = Math.max(
    details?.cached_tokens ?? 0,
    usage.prompt_cache_hit_tokens,
    usage.cached_tokens,
    usage.num_cached_tokens,
    usage.cache_read_input_tokens,
    Timings.safeParse(timings).data?.cache_n ?? 0,
  );
  const cacheWritten = Math.max(
    details?.cache_write_tokens ?? 0,
    details?.cache_creation_input_tokens ?? 0,
    usage.cache_creation_input_tokens,
  );
  // Some gateways follow Anthropic in counting only the uncached tokens as the prompt.
  const excludesCache = Math.max(cached, cacheWritten) > usage.prompt_tokens;
  const input = usage.prompt_tokens + (excludesCache ? cached + cacheWritten : 0);
  // OpenRouter reports what it has just put into Gemini's cache as both written and read.
  const written = Math.min(cacheWritten, input - cached);
  return {
    input,
    // Gemini counts reasoning only in the total.
    output: Math.max(usage.completion_tokens, usage.total_tokens - input),
    ...(cached > 0 && { cached }),
    ...(written > 0 && { cacheWritten: written }),
  };
}
