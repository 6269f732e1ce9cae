// The cortex is a user's memory, journal, messages and search. It is synchronous SQL, with no network.
// Code outside the kernel imports it only through this file.

export { inView, requireMemory } from "./access.ts";
export { eraseMemory } from "./erase/erase.ts";
export { type EraseTarget, isDistinctive } from "./erase/erase-set.ts";
export { isAttachedElsewhere } from "./erase/mentions.ts";
export { createPhraseMatcher } from "./erase/phrase.ts";
export type { Shortlist, TextSource } from "./erase/shortlist.ts";
export { contentsAbout, dropPayloadsBefore, readRecord, recordsAfter } from "./journal/entries.ts";
export {
  commitChange,
  type Edge,
  findStoredMemory,
  isRebuilding,
  type JournalContents,
  type Memory,
  memoryAt,
  requireNotRebuilding,
} from "./journal/projection.ts";
export { type Manifest, type Proof, verifyProof } from "./journal/proofs.ts";
export { rebuildSlice } from "./journal/rebuild.ts";
export { buildProof, currentManifest, listSnapshots, type Snapshot, takeSnapshot } from "./journal/roots.ts";
export { type JournalDiagnostic, verifyJournal } from "./journal/verify.ts";
export { attestError, attestWork, findAttestation } from "./memory/attest.ts";
export { foldableGroups, foldMemories, spanOfWrites } from "./memory/consolidate.ts";
export { findDuplicate, saysTheSame } from "./memory/duplicates.ts";
export { MEMORY_FORMS, type MemoryForm, renderMemory } from "./memory/forms.ts";
export { listEdgeSources, listEdges, MAX_HOPS, MAX_REACHED, removeEdge, walkGraph } from "./memory/graph.ts";
export {
  amendMemory,
  createMemory,
  linkMemories,
  listMemoryVersions,
  reviseMemory,
  supersede,
} from "./memory/memories.ts";
export {
  AUTHORS,
  Claim,
  DATA_SCHEMAS,
  MAIN_FIELD,
  MemoryData,
  type MemoryDraft,
  MemoryHead,
  MemoryType,
  type MemoryVersion,
  SearchTerms,
} from "./memory/memory-types.ts";
export { clausesIn, coversKeywords, getGist, sentencesIn, significantWords } from "./memory/restatement.ts";
export { OUTCOMES, salience } from "./memory/salience.ts";
export { currentWeights, readMemoryUsage, readSalienceFactors } from "./memory/usage.ts";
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
  attachmentsIn,
  type Choice,
  eraseMessage,
  everyMessage,
  findMessage,
  type HistoryMessage,
  isRecallable,
  lastWrittenAt,
  latestMessages,
  latestUserMessages,
  type Message,
  messagesBefore,
  messagesFrom,
  positionsIn,
  ROLES,
  readMessage,
  rewordMessage,
  userMessagesAfter,
} from "./messages/messages.ts";
export { composeRecall, toRecalledMemory } from "./recall/compose.ts";
export { delegateView, MAX_GRANTED } from "./recall/delegate.ts";
export { findMemories, MemoryFilter, withinBudget } from "./recall/find.ts";
export { citedMessages, formatCount, hitLine, memoryLine, messageLine, quoteLine } from "./recall/lines.ts";
export { isHitUntrusted, listMemoriesFromMessage, type RecallHit, recall } from "./recall/recall.ts";
export { selectProfile } from "./recall/standing-profile.ts";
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
  indexMessages,
  memoryEntries,
  mergeMemoryIndex,
  messageEntry,
  removeIndexEntry,
  scrubIndex,
  unindexedMessages,
} from "./search/keyword-index.ts";
export { keywordSearch } from "./search/keyword-search.ts";
export type { SearchQuery } from "./search/match.ts";
export { messagesWithin, postingsIn } from "./search/postings.ts";
export { sortCandidates } from "./search/ranking.ts";
export { DAY, datesIn } from "./search/text/dates.ts";
export { classifyVoice } from "./search/text/voice.ts";
export { formTokens, queryForms } from "./search/text/word-forms.ts";
export { excerpt, foldText, isStopWord, keywords, splitWords, WIDE_STOPS } from "./search/text/words.ts";
export { embeddingProgress, resetEmbeddings, storeEmbeddings } from "./search/vectors/backlog.ts";
export { buildEmbeddingSpace, currentSpace, type EmbeddingSpace, LANDMARKS } from "./search/vectors/space.ts";
export { EDGE_TYPES, ENTRY_KINDS, journal, payloads } from "./tables.ts";
export { BYTES_PER_TOKEN, clipToTokens, estimateTokens, firstKept } from "./tokens.ts";
