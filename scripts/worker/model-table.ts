// @pydantic/genai-prices is a megabyte of code, which a turn would wait for. The Worker gets only the figures it uses.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ConditionalPrice, MatchLogic, ModelInfo, ModelPrice, Provider } from "@pydantic/genai-prices";
import type { ListedModel, ListedProvider, PriceList, Tier } from "../../src/actor/models/model-table.d.ts";

export async function writeModelTable(directory: string): Promise<void> {
  // With no update asked for, this is the data that comes in the package.
  const providers = (await (await import("@pydantic/genai-prices")).waitForUpdate()) ?? [];
  const openRouter = providers.find(({ id }) => id === "openrouter")?.models ?? [];
  const table = providers.map((provider) => listProvider(provider, openRouter));
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, "table.js"), `export const PROVIDERS = ${JSON.stringify(table)};\n`);
}

function listProvider(provider: Provider, openRouter: readonly ModelInfo[]): ListedProvider {
  // Some windows are missing from the maker's own list.
  const borrowedWindow = ({ id }: ModelInfo): number | undefined =>
    openRouter.find((other) => other.id === `${provider.id}/${id}`)?.context_window;
  const models = provider.models.map((model) =>
    listModel(model, model.context_window ?? borrowedWindow(model)),
  );
  return {
    id: provider.id,
    url: `^(?:${provider.api_pattern})`,
    resells: provider.fallback_model_providers ?? [],
    models: JSON.stringify(models),
  };
}

function listModel({ match, prices }: ModelInfo, window: number | undefined): ListedModel {
  const choices = alternatives(match);
  const pattern = choices.flatMap((choice) => ("equals" in choice ? [] : toPattern(choice))).join("|");
  const lists = Array.isArray(prices) ? prices : [{ prices }];
  return {
    names: choices.flatMap((choice) => ("equals" in choice ? choice.equals.toLowerCase() : [])),
    ...(pattern && { pattern }),
    ...(window && { window }),
    ...(lists.every((list) => isPricedByToken(list.prices)) && { prices: lists.map(toPriceList) }),
  };
}

function alternatives(match: MatchLogic): MatchLogic[] {
  return "or" in match ? match.or.flatMap(alternatives) : [match];
}

function toPattern(match: MatchLogic): string {
  const literal = (text: string): string => text.toLowerCase().replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  if ("or" in match) return match.or.map(toPattern).join("|");
  if ("and" in match) return `^${match.and.map((each) => `(?=.*?(?:${toPattern(each)}))`).join("")}`;
  if ("equals" in match) return `^${literal(match.equals)}$`;
  if ("starts_with" in match) return `^${literal(match.starts_with)}`;
  if ("ends_with" in match) return `${literal(match.ends_with)}$`;
  return "contains" in match ? literal(match.contains) : match.regex;
}

/** An empty list is a free model. With a fee for each request or minute, the tokens alone would give a wrong cost. */
function isPricedByToken(prices: ModelPrice): boolean {
  return Object.keys(prices).length === 0 || ("input_mtok" in prices && !("requests_kcount" in prices));
}

function toPriceList({ constraint, prices }: ConditionalPrice): PriceList {
  const { input_mtok: fresh = 0, output_mtok: output = 0 } = prices;
  const kinds = [fresh, prices.cache_read_mtok ?? fresh, prices.cache_write_mtok ?? fresh, output];
  const starts = kinds.flatMap((kind) =>
    typeof kind === "number" ? [] : kind.tiers.map(({ start }) => start),
  );
  const tiers = [...new Set([0, ...starts])]
    .sort((a, b) => a - b)
    .map((above) => [above, ...kinds.map((kind) => priceAbove(kind, above))] as Tier);
  if (!constraint) return { tiers };
  if (constraint.type === "start_date") return { from: Date.parse(constraint.start_date), tiers };
  return { hours: [timeOfDay(constraint.start_time), timeOfDay(constraint.end_time)], tiers };
}

function priceAbove(price: NonNullable<ModelPrice[string]>, tokens: number): number {
  if (typeof price === "number") return price;
  const reached = price.tiers.filter(({ start }) => start <= tokens).sort((a, b) => a.start - b.start);
  return reached.at(-1)?.price ?? price.base;
}

function timeOfDay(time: string): number {
  return Date.parse(`2000-01-01T${time}`) % 86_400_000;
}
