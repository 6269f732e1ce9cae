// Judges a run from plain data: the plan, what each user can see, the model's record and the ledger. No clock is read.
import { answerTo, NARRATION, TROUBLES, textOf } from "./model.ts";
import { marksIn, ownerOf } from "./plan.ts";

const UNCERTAIN = "One of my actions was interrupted, and I cannot tell whether it took effect.";
/** A busy machine can make any model time out, and any turn meet one kill after another. */
const ALWAYS_POSSIBLE = ["sent nothing for", "interrupted too often"];

/** An answer ends with a list of what its turn changed, if that turn had read outside text. */
const withoutChanges = (text) => text.replace(/\n\nChanged after reading outside text:.*/s, "");

/** A fault that is `pending` is something missing, which may yet come. */
const fault = (check, detail, pending = false) => ({ check, detail, pending });

/** `record` is the rest of the run: `steps`, `turns`, `effects` and the `reminders` that the API accepted. */
export function judgeUser(seen, record) {
  const steps = record.steps.filter(({ user }) => user === seen.id);
  const turns = record.turns.filter(({ marks }) => ownerOf(marks[0]) === seen.id);
  const [api, matrix] = [
    ["api", seen.replies],
    ["matrix", seen.room?.replies ?? []],
  ].map(([name, replies]) => {
    const messages = steps.filter(({ channel }) => channel === name);
    const own = turns.filter(({ marks }) => messages.some(({ mark }) => mark === marks[0]));
    return matchReplies(messages, own, replies);
  });
  const endings = new Map([...api.endings, ...matrix.endings]);
  const faults = [
    ...api.faults,
    ...matrix.faults,
    ...checkTranscript(seen, steps, endings),
    ...steps.flatMap((step) => [...checkEffect(step, endings.get(step.mark), seen, record)]),
    ...checkRoom(seen),
    ...marksIn(JSON.stringify(seen))
      .filter((mark) => ownerOf(mark) !== seen.id)
      .map((mark) => fault("privacy", `User ${seen.id} can read ${mark}.`)),
    ...(seen.journal.ok ? [] : [fault("journal", `User ${seen.id}: ${seen.journal.reason}`)]),
  ];
  return { faults, endings };
}

/** What no single user can see. */
export function judgeOperator({ mixed, log }) {
  return [
    ...mixed.map((marks) => fault("privacy", `One prompt held ${marks.join(", ")}.`)),
    ...marksIn(log).map((mark) => fault("privacy", `The log holds ${mark}.`)),
  ];
}

/** An answer names its messages. A failure does not, so failures are matched in order with the turns that are left. */
function matchReplies(messages, turns, replies) {
  const faults = [];
  const endings = new Map();
  const end = (turn, text, answered) => {
    for (const mark of turn.marks) {
      if (endings.has(mark)) faults.push(fault("replies", `${mark} was answered twice.`));
      endings.set(mark, { turn, text, answered });
    }
  };
  const others = [];
  for (const text of replies.filter((reply) => !reply.startsWith("Reminder "))) {
    const said = withoutChanges(text).replace(`${NARRATION}\n\n`, "").replace(`\n\n${UNCERTAIN}`, "");
    const turn = turns.find(({ marks }) => said === answerTo(marks));
    if (turn) end(turn, text, true);
    else others.push(text);
  }
  const unanswered = turns.filter(({ marks }) => !endings.has(marks[0]));
  for (const text of others) {
    const at = unanswered.findIndex(({ troubles }) =>
      [...troubles.map((kind) => TROUBLES[kind].told), ...ALWAYS_POSSIBLE].some((why) => text.includes(why)),
    );
    if (at >= 0) end(unanswered.splice(at, 1)[0], text, false);
    else faults.push(fault("replies", `User ${messages[0]?.user} got a reply with no cause: ${text}`));
  }
  for (const { mark, channel } of messages.filter(({ mark }) => !endings.has(mark)))
    faults.push(fault("replies", `${mark} on ${channel} has no reply.`, true));
  return { faults, endings };
}

function* checkTranscript({ id, open, questions, streams }, steps, endings) {
  for (const run of open) yield fault("replies", `User ${id}'s run ${run} has not ended.`, true);
  for (const message of steps.filter(({ channel, mark }) => channel === "api" && endings.has(mark))) {
    const { mark, followed } = message;
    const copies = questions.filter((text) => text === textOf(message)).length;
    if (copies !== 1) yield fault("replies", `${mark} is in the transcript ${copies} times.`);
    if (!followed) continue;
    const { text, answered } = endings.get(mark);
    const stream = streams[mark];
    if (!stream) yield fault("streams", `The stream of ${mark} has not ended.`, true);
    else if (
      stream.text !== text ||
      stream.status !== (answered ? "completed" : "failed") ||
      !text.startsWith(stream.shown) ||
      (answered && !withoutChanges(stream.shown).endsWith(answerTo([mark])))
    )
      yield fault("streams", `${mark} was streamed as ${JSON.stringify(stream)}, and stored as: ${text}`);
  }
}

/** At most once, and exactly once if the user or the model was told that it happened. */
function* checkEffect({ kind, mark, errand }, ending, seen, { effects, reminders }) {
  const holding = (texts, start) =>
    texts.filter((text) => text.includes(start) && marksIn(text).includes(mark)).length;
  const delivered = () =>
    holding([...seen.replies, ...(seen.room?.replies ?? [])].map(withoutChanges), "Reminder ");
  const times = {
    post: () => effects[mark] ?? 0,
    order: () => effects[mark] ?? 0,
    remember: () => holding(seen.memories, "The password is"),
    confide: () => holding(seen.memories, "My locker is"),
    remind: delivered,
  }[kind === "reminder" ? "remind" : errand]?.();
  if (times === undefined) return;
  const name = `The ${errand ?? kind} of ${mark}`;
  if (times > 1) yield fault("effects", `${name} ran ${times} times.`);

  const result = ending?.turn.results[mark];
  if (result?.includes("whether it took effect is unknown")) {
    if (!ending.text.includes(UNCERTAIN))
      yield fault("effects", `${name} is in doubt, and the user was not told.`);
  } else if (result?.startsWith("Error")) {
    if (times > 0) yield fault("effects", `${name} ran, and the model was told: ${result}`);
  } else if (times === 0 && (result || reminders.includes(mark)))
    yield fault("effects", `${name} was confirmed, and has not happened.`, true);
}

function* checkRoom({ id, room }) {
  if (!room) return;
  for (const draft of room.drafts) yield fault("replies", `User ${id} is left with a draft: ${draft}`, true);
  if (room.undecrypted > 0)
    yield fault("replies", `User ${id} cannot decrypt ${room.undecrypted} messages.`, true);
  if (room.plaintext > 0)
    yield fault("privacy", `User ${id}'s encrypted room has ${room.plaintext} plain events.`);
}
