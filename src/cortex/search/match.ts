export type SearchKind = "memory" | "message";

export interface SearchQuery {
  text: string;
  limit: number;
  /** For dates such as "yesterday". */
  now: number;
  timeZone?: string | undefined;
  /** The text's embedding, when there is an embedding model and it answered. */
  vector?: Float32Array | undefined;
  /** Looks only for memories. */
  only?: "memory";
  /** Leaves out this conversation's messages from this position on, which the prompt holds already. */
  except?: { conversation: number; from: number };
}

export interface SearchMatch {
  kind: SearchKind;
  /** A head's `key`, or a message's `seq`. */
  key: number;
  /** Above zero, and comparable between memories and messages of one search. */
  score: number;
  /** The cosine of its embedding and the query's, where both are known, rescaled so that unrelated texts are near 0. */
  cosine?: number;
}
