// The build makes this table from @pydantic/genai-prices: see scripts/worker/model-table.ts.

/** US dollars for a million tokens of each kind, in a request whose input is larger than `above`. */
export type Tier = [above: number, fresh: number, cached: number, cacheWritten: number, output: number];

/** Of a model's price lists, the last that applies counts. */
export interface PriceList {
  /** It applies from this time on. */
  from?: number;
  /** It applies between these two times of the UTC day, in milliseconds. They may span midnight. */
  hours?: [start: number, end: number];
  tiers: Tier[];
}

export interface ListedModel {
  /** In lower case. */
  names: string[];
  /** A regular expression for its other names. */
  pattern?: string;
  window?: number;
  prices?: PriceList[];
}

export interface ListedProvider {
  id: string;
  /** A regular expression for its endpoints. */
  url: string;
  /** The providers whose models it also serves, at their prices. */
  resells: string[];
  /** `ListedModel[]` as JSON, so that only the lists in use are ever parsed. */
  models: string;
}

export const PROVIDERS: ListedProvider[];
