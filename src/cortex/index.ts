// The cortex is a user's memory, journal, messages and search. It is synchronous SQL, with no network.
// Code outside the kernel imports it only through this file.

export { inView, requireMemory } from "./access.ts";
export { isDistinctive } from "./erase/erase-set.ts";
export { createPhraseMatcher } from "./erase/phrase.ts";
export type { TextSource } from "./erase/shortlist.ts";
export { contentsAbout, dropPayloadsBefore, readRecord, recordsAfter } from "./journal/entries.ts";
export {
  commitChange,
  type Edge,
  findStoredMemory,
  isRebuilding,
  type JournalContents,
  type Memory,
  memoryAt,
} from "./journal/projection.ts";
export { verifyProof } from "./journal/proofs.ts";
export { currentManifest } from "./journal/roots.ts";
export { attestWork } from "./memory/attest.ts";
export { foldableGroups, foldMemories, spanOfWrites } from "./memory/consolidate.ts";
export { findDuplicate, saysTheSame } from "./memory/duplicates.ts";
export { renderMemory } from "./memory/forms.ts";
export { amendMemory, createMemory, linkMemories, reviseMemory, supersede } from "./memory/memories.ts";
export {
  DATA_SCHEMAS,
  MAIN_FIELD,
  MemoryData,
  type MemoryDraft,
  MemoryHead,
  MemoryType,
  SearchTerms,
} from "./memory/memory-types.ts";
export { clausesIn, coversKeywords, getGist, sentencesIn, significantWords } from "./memory/restatement.ts";
export { isCurrent } from "./memory/validity.ts";
export { Moment, OBJECT_KINDS, ObjectKind, VERBS, Verb, VOCABULARY_VERSION } from "./memory/vocabulary.ts";
export {
  appendImported,
  findImported,
  findMissingMessages,
  type ImportedMessage,
  storeImported,
} from "./messages/imported.ts";
export {
  type Choice,
  eraseMessage,
  everyMessage,
  findMessage,
  type HistoryMessage,
  isRecallable,
  lastWrittenAt,
  latestUserMessages,
  type Message,
  messagesBefore,
  messagesFrom,
  positionsIn,
  readMessage,
  rewordMessage,
  userMessagesAfter,
} from "./messages/messages.ts";
export { composeRecall } from "./recall/compose.ts";
export { delegateView } from "./recall/delegate.ts";
export { findMemories, MemoryFilter, withinBudget } from "./recall/find.ts";
export { formatCount, hitLine, memoryLine, messageLine, quoteLine } from "./recall/lines.ts";
export { listMemoriesFromMessage, recall } from "./recall/recall.ts";
export {
  canChange,
  canRead,
  DEFAULT_AGENT,
  type MemoryView,
  OWNER_VIEW,
  PRIVATE_VIEW,
  Scope,
} from "./scope.ts";
export { candidatesFor } from "./search/candidates.ts";
export type { IndexEntry } from "./search/index-entry.ts";
export {
  addIndexEntry,
  hasIndexEntry,
  INDEXES,
  memoryEntries,
  mergeMemoryIndex,
  messageEntry,
  removeIndexEntry,
  scrubIndex,
} from "./search/keyword-index.ts";
export type { SearchQuery } from "./search/match.ts";
export { messagesWithin, postingsIn } from "./search/postings.ts";
export { sortCandidates } from "./search/ranking.ts";
export { DAY, datesIn } from "./search/text/dates.ts";
export { classifyVoice } from "./search/text/voice.ts";
export { formTokens, queryForms } from "./search/text/word-forms.ts";
export { foldText, isStopWord, keywords, splitWords, WIDE_STOPS } from "./search/text/words.ts";
export { journal, payloads } from "./tables.ts";
export { BYTES_PER_TOKEN, clipToTokens, estimateTokens, firstKept } from "./tokens.ts";
