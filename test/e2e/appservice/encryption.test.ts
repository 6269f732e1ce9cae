import { AllDevicesIsolationMode } from "matrix-js-sdk/lib/crypto-api/index.js";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { ENCRYPTION } from "../../support/encrypted-person.ts";
import { DOOR, startMatrix } from "../../support/matrix.ts";
import { call } from "../../support/scripted-model.ts";

const matrix = await startMatrix();
const { dormouse, relay } = matrix;
const { model } = dormouse;
afterAll(() => matrix.stop());
afterEach(() => Object.assign(relay, { toSynapse: undefined, toDormouse: undefined }));

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const inThread = (root) => ({ "m.relates_to": { rel_type: "m.thread", event_id: root } });
const mention = (user) => ({ "m.mentions": { user_ids: [user] } });

/** A room that the front door has been to and left. */
async function settle(person, options) {
  const room = await person.createRoom(options);
  await until(async () => expect((await person.membership(room, DOOR)).membership).toBe("leave"));
  const agent = (await person.members(room)).find((user) => user.startsWith("@dormouse_"));
  const shows = (replies) => until(async () => expect(await person.replies(room)).toEqual(replies));
  const hears = (text) => until(async () => expect(await person.replies(room)).toContainEqual(text));
  const ask = async (text, more) => {
    const id = await person.say(room, text, more);
    await hears(`Echo: ${text}`);
    return id;
  };
  return { person, room, agent, ask, hears, shows };
}

const encryptedDm = async (fetchFn) => settle(await matrix.newEncryptedPerson(fetchFn), { is_direct: true });

async function restartWorker(changes) {
  await dormouse.restart(changes);
  // Synapse may first try a connection that the kill has closed.
  await until(matrix.ping);
}

async function devicesOf(person, user) {
  const { device_keys } = await person.call("POST", "keys/query", { device_keys: { [user]: [] } });
  return Object.keys(device_keys[user]);
}

/** Until the person's client has seen that the new device, and no other, is signed. */
function expectNewDevice(person, agent, old = "none") {
  return until(async () => {
    const crypto = person.client.getCrypto();
    const known = [...(await crypto.getUserDeviceInfo([agent], true)).get(agent).keys()];
    expect(known).toEqual([expect.not.stringMatching(old)]);
    expect((await crypto.getDeviceVerificationStatus(agent, known[0])).signedByOwner).toBe(true);
  });
}

/** The types of all that agents have put into a room's timeline since it was encrypted. */
async function sentTypes(person, room) {
  const events = await person.wire(room);
  const since = events.slice(events.findIndex(({ type }) => type === "m.room.encryption"));
  const sent = since.filter(
    ({ sender, state_key, type }) =>
      sender.startsWith("@dormouse") && state_key === undefined && type !== "m.room.redaction",
  );
  return [...new Set(sent.map(({ type }) => type))];
}

/** Has the agent write a file and send it, and fetches it. */
async function sendBack(person, room, content, more) {
  const steps = [
    call("file_write", { path: "note.txt", content }),
    call("matrix_send", { file: "note.txt" }),
  ];
  model.on(`write down ${content}`, ({ results }) => [steps[results.length] ?? "Sent"]);
  await person.say(room, `write down ${content}`, more);
  await until(async () =>
    expect(await person.replies(room)).toEqual(
      expect.arrayContaining(["note.txt", expect.stringMatching(/^Sent\b/)]),
    ),
  );
  const sent = (await person.fromAgents(room)).find(({ content }) => content.msgtype === "m.file");
  expect(sent.content.url).toBeUndefined();
  const { stored, bytes } = await person.download(sent.content);
  return { content: sent.content, stored: stored.toString(), text: bytes.toString() };
}

/** Keeps a client's room keys from the homeserver until they are released. */
function keyValve() {
  let held;
  return {
    fetch: async (url, init) => {
      if (!held || !String(url).includes("/sendToDevice/")) return fetch(url, init);
      held.push(() => fetch(url, { ...init, signal: undefined }));
      return Response.json({});
    },
    close() {
      held = [];
    },
    async release() {
      for (const send of held.splice(0)) await send();
      held = undefined;
    },
  };
}

test("an encrypted DM holds a thread with a file each way across SIGKILL, and Synapse sees no plaintext", async () => {
  const seen = [];
  relay.toSynapse = ({ path, body }) => void seen.push(`${path} ${body}`);
  const { person, room, ask, hears } = await encryptedDm();
  const root = await ask("Quillon is my cat");

  model.on("Quillon's menu", ({ prompt }) => [
    prompt.includes("Quillon eats sardines") ? "Quillon: sardines" : "No file",
  ]);
  const menu = Buffer.from("Quillon eats sardines");
  await person.sendFile(room, "Quillon's menu", menu, "text/plain", {
    filename: "menu.txt",
    ...inThread(root),
  });
  await hears("Quillon: sardines");

  const asked = Promise.withResolvers();
  model.on("Quillon again", async () => {
    if (model.requests("Quillon again").length > 1) return ["Quillon is back"];
    asked.resolve();
    return new Promise(() => {});
  });
  await person.say(room, "Quillon again", inThread(root));
  await asked.promise;
  await restartWorker();
  await hears("Quillon is back");
  expect(model.requests("Quillon again").at(-1).prompt).toContain("Quillon: sardines");

  const file = await sendBack(person, room, "Quillon naps at noon", inThread(root));
  expect(file).toMatchObject({ text: "Quillon naps at noon", content: inThread(root) });
  expect(file.stored).not.toContain("Quillon");

  const answers = await person.fromAgents(room);
  expect(answers.filter(({ content }) => content.body === "Quillon is back")).toMatchObject([
    { content: inThread(root) },
  ]);
  expect(await sentTypes(person, room)).toEqual(["m.room.encrypted"]);
  expect(JSON.stringify(await person.wire(room)) + seen.join()).not.toContain("Quillon");
});

test("a long answer is streamed by encrypted edits, in events that fit", async () => {
  const { person, room } = await encryptedDm();
  const half = `**語🐭"<é** `.repeat(3200);
  const drafted = Promise.withResolvers();
  model.on("a vast answer", async function* () {
    yield half;
    await drafted.promise;
    yield half;
  });
  await person.say(room, "a vast answer");
  await until(async () =>
    expect((await person.timeline(room)).some(({ content }) => content["dormouse.draft"])).toBe(true),
  );
  drafted.resolve();
  await until(async () => expect((await person.replies(room)).join("") === half + half).toBe(true));
  expect(await sentTypes(person, room)).toEqual(["m.room.encrypted"]);
});

describe("an agent's device", () => {
  test("is cross-signed, and writes to every device of the person's, also a new one", async () => {
    const { person, room, agent, ask } = await encryptedDm();
    await ask("one");
    const [device] = await devicesOf(person, agent);
    const status = await person.client.getCrypto().getDeviceVerificationStatus(agent, device);
    expect(status.signedByOwner).toBe(true);

    const phone = await matrix.anotherDevice(person);
    await until(async () => expect(await devicesOf(person, person.id)).toHaveLength(2));
    await ask("two");
    await until(async () => expect(await phone.replies(room)).toEqual([undefined, "Echo: two"]));
    await phone.say(room, "three");
    await until(async () => expect(await phone.replies(room)).toContain("Echo: three"));
  });

  test("is made only for an encrypted room", async () => {
    const { person, agent, ask } = await settle(await matrix.newPerson());
    await ask("plain");
    expect(await devicesOf(person, agent)).toEqual([]);
  });

  test("changes the key when a member leaves", async () => {
    const { person, room, agent, ask } = await encryptedDm();
    const guest = await matrix.newEncryptedPerson();
    await ask("before");
    await person.call("POST", `rooms/${room}/invite`, { user_id: guest.id });
    await guest.call("POST", `join/${room}`, {});
    await ask("during", mention(agent));
    await until(async () => expect(await guest.replies(room)).toEqual([undefined, "Echo: during"]));

    await guest.call("POST", `rooms/${room}/leave`, {});
    await ask("after", mention(agent));
    // Coming back shows the guest the ciphertext, and the key that they kept does not open it.
    await person.call("POST", `rooms/${room}/invite`, { user_id: guest.id });
    await guest.call("POST", `join/${room}`, {});
    await ask("back", mention(agent));
    await until(async () =>
      expect(await guest.replies(room)).toEqual([undefined, "Echo: during", undefined, "Echo: back"]),
    );
  });

  test("keeps what it said in private from a newcomer whom the owner's client hands the room's history", async () => {
    const { person, room, agent, ask } = await encryptedDm();
    await ask("between us");
    const newcomer = await matrix.newEncryptedPerson();
    await person.client.invite(room, newcomer.id);
    await until(() => expect(newcomer.client.getRoom(room)?.getMyMembership()).toBe("invite"));
    await newcomer.client.joinRoom(room);
    await until(async () => expect(JSON.stringify(await newcomer.timeline(room))).toContain('"between us"'));
    await person.say(room, "in company", mention(agent));
    await until(async () => expect(await newcomer.replies(room)).toContain("Echo: in company"));
    // The warning about the newcomer may have been sent before they could be given its key.
    const replies = await newcomer.replies(room);
    expect([replies[0], replies.filter(Boolean)]).toEqual([undefined, ["Echo: in company"]]);
  });

  test("is replaced if the homeserver deletes it", async () => {
    const { person, room, agent, ask } = await encryptedDm();
    await ask("first");
    const [old] = await devicesOf(person, agent);
    await matrix.asAppservice("DELETE", `v3/devices/${old}?user_id=${agent}`, {});
    await person.say(room, "second");
    await expectNewDevice(person, agent, old);
    await ask("third");
  });

  test("keeps its keys sealed, and is replaced if the operator's key changes", async () => {
    const { person, room, agent, ask } = await encryptedDm();
    await ask("under the old key");
    const [old] = await devicesOf(person, agent);
    await dormouse.kill();
    const db = dormouse.openActor(old.toLowerCase());
    const stored = db.prepare("SELECT sealed FROM matrix_keys").all();
    db.close();
    expect(stored.length).toBeGreaterThan(5);
    for (const { sealed } of stored)
      expect(() => JSON.parse(Buffer.from(sealed, "base64").toString())).toThrow();

    await restartWorker({ ENCRYPTION_KEY: "another key, of thirty-two characters or more" });
    await person.say(room, "lost with the old device");
    await expectNewDevice(person, agent, old);
    await ask("under the new key");
    await restartWorker();
  });

  async function whileDown(device, statements) {
    await dormouse.kill();
    const db = dormouse.openActor(device.toLowerCase());
    db.exec(statements);
    db.close();
    await restartWorker();
  }

  test("is replaced if its keys are restored from a backup", async () => {
    const { person, room, agent, ask } = await encryptedDm();
    await ask("before the backup");
    const [old] = await devicesOf(person, agent);
    const useUpKey = () =>
      person.call("POST", "keys/claim", { one_time_keys: { [agent]: { [old]: "signed_curve25519" } } });
    await whileDown(old, "CREATE TABLE backup AS SELECT * FROM matrix_keys");
    await useUpKey();
    await ask("after the backup");
    await whileDown(old, "REPLACE INTO matrix_keys SELECT * FROM backup; DROP TABLE backup");
    await useUpKey();
    await person.say(room, "after the restore");
    await expectNewDevice(person, agent, old);
    await ask("with the new device");
  });

  test.each([
    ["received", ({ person, room }) => person.client.getCrypto().forceDiscardSession(room)],
    // The agent gives its key to the person's second device.
    ["sent", ({ person }) => matrix.anotherDevice(person)],
  ])("is replaced if a backup takes it back to before it %s a key", async (_, causeExchange) => {
    const dm = await encryptedDm();
    const { person, room, agent, ask } = dm;
    await ask("before the backup");
    const [old] = await devicesOf(person, agent);
    await whileDown(old, "CREATE TABLE backup AS SELECT * FROM matrix_keys");
    await causeExchange(dm);
    await ask("after the backup");
    await whileDown(
      old,
      "DELETE FROM matrix_keys; INSERT INTO matrix_keys SELECT * FROM backup; DROP TABLE backup",
    );
    await person.say(room, "after the restore");
    await expectNewDevice(person, agent, old);
    await ask("with the new device");
  });

  test("survives SIGKILL after each kind of request, before it hears the answer", {
    timeout: 400_000,
  }, async () => {
    const steps = [
      /devices\/DORMOUSE_/,
      /keys\/upload/,
      /device_signing/,
      /signatures/,
      /sync$/,
      /keys\/query/,
    ];
    let restarted = Promise.resolve();
    relay.toSynapse = async ({ path, forward }) => {
      const step = steps.findIndex((pattern) => pattern.test(path));
      if (step < 0) return undefined;
      steps.splice(step, 1);
      const response = await forward();
      // Two steps can come at once, and the second must not kill a Worker that is still starting.
      const killed = restarted.then(() => dormouse.kill());
      restarted = killed.then(() => restartWorker());
      await killed;
      return response;
    };
    const person = await matrix.newEncryptedPerson();
    const room = await person.createRoom();
    const done = () =>
      vi.waitFor(() => expect(steps).toEqual([]), { timeout: 180_000 }).then(() => restarted);
    await done();
    await until(async () => expect((await person.membership(room, DOOR)).membership).toBe("leave"));

    // With a second device, which has sent nothing, the agent must begin an Olm session itself.
    const phone = await matrix.anotherDevice(person);
    await until(async () => expect(await devicesOf(person, person.id)).toHaveLength(2));
    steps.push(/sync$/, /keys\/upload/, /keys\/claim/, /sendToDevice/, /send\/m.room.encrypted/);
    await person.say(room, "through it all");
    await done();
    await until(async () => expect(await person.replies(room)).toEqual(["Echo: through it all"]));
    await person.say(room, "and on");
    for (const device of [person, phone])
      await until(async () =>
        expect(await device.replies(room)).toEqual(["Echo: through it all", "Echo: and on"]),
      );
    const agent = (await person.members(room)).find((user) => user.startsWith("@dormouse_"));
    expect(await devicesOf(person, agent)).toHaveLength(1);
  });
});

describe.concurrent("a message that cannot be read", () => {
  test("gets a guest one notice a day, if the agent is open to them", async () => {
    const { person, room, agent, ask, hears } = await encryptedDm();
    const [guest, stranger] = [await matrix.newPerson(), await matrix.newPerson()];
    await person.say(
      room,
      `!config apply ${JSON.stringify({ agents: { assistant: { guests: [guest.id] } } })}`,
    );
    await hears(expect.stringContaining("version"));
    const garble = (sender) =>
      sender.call("PUT", `rooms/${room}/send/m.room.encrypted/${crypto.randomUUID()}`, {
        ...ENCRYPTION,
        ciphertext: 7,
      });
    for (const sender of [stranger, guest]) {
      await person.call("POST", `rooms/${room}/invite`, { user_id: sender.id });
      await sender.call("POST", `join/${room}`, {});
      await garble(sender);
    }
    const notice = expect.stringContaining(`I cannot read a message from ${guest.id}`);
    await hears(notice);
    await garble(guest);
    await ask("that is all", mention(agent));
    expect((await person.replies(room)).slice(1)).toEqual([notice, "Echo: that is all"]);
  });

  test("waits for a late key without holding up other rooms, and is answered in order", async () => {
    const valve = keyValve();
    const { person, room, shows, hears } = await encryptedDm(valve.fetch);
    const other = await settle(person);
    await other.ask("warming up");
    valve.close();
    for (const text of ["late one", "late two"]) await person.say(room, text);
    const regretted = await person.say(room, "late and redacted");
    await person.call("PUT", `rooms/${room}/redact/${regretted}/1`, {});
    await other.ask("meanwhile");
    const notice = expect.stringMatching(/^I cannot read your message. Its key has not reached me/);
    await shows([notice]);

    await valve.release();
    await person.say(room, "late three");
    await hears(expect.stringContaining("late three"));
    const [first, ...answers] = await person.replies(room);
    expect(first).toEqual(notice);
    expect(answers.join().match(/late \w+|cannot read/g)).toEqual(["late one", "late two", "late three"]);
  });

  test("is answered when its key comes, with nothing more said", async () => {
    const valve = keyValve();
    const { person, room, hears } = await encryptedDm(valve.fetch);
    valve.close();
    await person.say(room, "patient");
    await hears(expect.stringContaining("has not reached me"));
    await valve.release();
    await hears("Echo: patient");
  });

  test("gets one notice if it was sent before the agent came", async () => {
    const person = await matrix.newEncryptedPerson();
    const room = await person.createRoom({ invite: [] });
    for (const text of ["hello?", "anyone?"]) await person.say(room, text);
    await person.call("POST", `rooms/${room}/invite`, { user_id: DOOR });
    await until(async () => expect(await person.replies(room)).not.toEqual([]));
    await person.say(room, "again");
    const replies = [expect.stringContaining("before I joined"), "Echo: again"];
    await until(async () => expect(await person.replies(room)).toEqual(replies));
  });

  test("gets a notice that names the setting if the client withholds its key, until it stops", async () => {
    const { person, room, ask, shows } = await encryptedDm();
    const crypto = person.client.getCrypto();
    crypto.setDeviceIsolationMode(new AllDevicesIsolationMode(false));
    crypto.globalBlacklistUnverifiedDevices = true;
    await person.say(room, "for verified eyes");
    await shows([expect.stringContaining("devices that you have not verified")]);
    crypto.globalBlacklistUnverifiedDevices = false;
    await ask("for all eyes");
  });

  test("gets a notice if it is damaged, and neither it nor junk in the inbox stops the next", async () => {
    const { person, room, agent, ask, shows } = await encryptedDm();
    const junk = { algorithm: "m.olm.v1.curve25519-aes-sha2", ciphertext: { x: [1] }, sender_key: "\u0000" };
    await person.call("PUT", "sendToDevice/m.room.encrypted/1", { messages: { [agent]: { "*": junk } } });
    await person.call("PUT", `rooms/${room}/send/m.room.encrypted/1`, { ...ENCRYPTION, ciphertext: 7 });
    const notice = expect.stringContaining("damaged");
    await shows([notice]);
    // This is all that is left of one that was redacted before it reached Dormouse.
    await person.call("PUT", `rooms/${room}/send/m.room.encrypted/2`, {});
    await ask("whole");
    await shows([notice, "Echo: whole"]);
  });

  test("is not taken for its poster's if it is a copy of another's ciphertext", async () => {
    const { person, room, agent, ask, hears } = await encryptedDm();
    const guest = await matrix.newEncryptedPerson();
    await person.call("POST", `rooms/${room}/invite`, { user_id: guest.id });
    await guest.call("POST", `join/${room}`, {});
    await ask("hello both", mention(agent));
    const id = await guest.say(room, "the guest's words", mention(agent));
    const { content } = await person.call("GET", `rooms/${room}/event/${id}`);
    await person.call("PUT", `rooms/${room}/send/m.room.encrypted/copy`, content);
    await hears(expect.stringContaining("someone other than its sender"));
    expect(await person.replies(room)).not.toContain("Echo: the guest's words");
  });

  test("or a file that does not match its key, or is larger than it says, is refused in plain words", async () => {
    const { person, room, hears } = await encryptedDm();
    const id = await person.sendFile(room, "a.txt", Buffer.from("abc"), "text/plain");
    const { content } = (await person.timeline(room)).find(({ event_id }) => event_id === id);
    await person.say(room, "b.txt", { ...content, file: { ...content.file, hashes: { sha256: "AAAA" } } });
    await hears(expect.stringContaining("does not match the key"));
    await person.sendFile(room, "c.bin", Buffer.alloc(11 * 2 ** 20), "text/plain", { info: { size: 1 } });
    await hears(expect.stringContaining("at most 10 MB"));
  });
});

describe("when a room turns encryption on", () => {
  const turnOn = (person, room) => person.call("PUT", `rooms/${room}/state/m.room.encryption`, ENCRYPTION);

  test("a reply in flight goes encrypted, though nobody told Dormouse and no member has keys", async () => {
    const { person, room } = await settle(await matrix.newPerson());
    model.on("then encrypted", async () => {
      relay.toDormouse = () => Response.json({});
      await turnOn(person, room);
      return ["Not in the clear"];
    });
    await person.say(room, "then encrypted");
    await until(async () => expect(await sentTypes(person, room)).toEqual(["m.room.encrypted"]));
    expect(JSON.stringify(await person.wire(room))).not.toContain("Not in the clear");
  });

  test("an earlier reminder and a webhook's output go encrypted, though no member has keys", async () => {
    const { person, room, hears } = await settle(await matrix.newPerson());
    await person.say(room, `!config apply ${JSON.stringify({ webhooks: { ci: { prompt: "Marlowe" } } })}`);
    await person.say(room, "!webhooks show ci");
    await hears(expect.stringContaining("/api/hooks/"));
    const [hook] = (await person.replies(room)).join(" ").match(/\/api\/hooks\/[^\s`]+/);
    const steps = {
      "remind me": () => call("set_reminder", { text: "Marlowe", in_minutes: 60 }),
      "make that now": () => {
        const [id] = model
          .requests("remind me")
          .at(-1)
          .results[0].match(/\w+_[0-9a-f]{12}/);
        return call("schedule_manage", { action: "change", id, in_minutes: 0.01 });
      },
    };
    for (const [text, step] of Object.entries(steps))
      model.on(text, ({ results }) => [results.length === 0 ? step() : "Noted"]);
    await person.say(room, "remind me");
    await hears("Noted");

    const before = (await person.replies(room)).length;
    await turnOn(person, room);
    await person.say(room, "make that now");
    expect((await fetch(dormouse.url + hook, { method: "POST", body: "Marlowe" })).status).toBe(202);
    // The answer, the reminder and the report.
    await until(async () => expect(await person.replies(room)).toHaveLength(before + 3));
    expect(await sentTypes(person, room)).toEqual(["m.room.encrypted"]);
    expect(JSON.stringify((await person.fromAgents(room)).slice(before))).not.toContain("Marlowe");
  });

  test("a file goes encrypted, though no member has keys", async () => {
    const { person, room } = await settle(await matrix.newPerson());
    await turnOn(person, room);
    const uploads = [];
    relay.toSynapse = ({ path, body }) => void (path.endsWith("/media/v3/upload") && uploads.push(body));
    const steps = [
      call("file_write", { path: "note.txt", content: "For nobody's eyes" }),
      call("matrix_send", { file: "note.txt" }),
    ];
    model.on("send it keyless", ({ results }) => [steps[results.length] ?? "Sent"]);
    await person.say(room, "send it keyless");
    await until(() => expect(uploads).toEqual([expect.not.stringContaining("nobody's eyes")]));
    // The file and the answer.
    await until(async () => expect((await person.replies(room)).length).toBeGreaterThanOrEqual(2));
    expect(await sentTypes(person, room)).toEqual(["m.room.encrypted"]);
    expect(JSON.stringify(await person.wire(room))).not.toContain("note.txt");
  });

  test("a file that is being uploaded goes encrypted", async () => {
    const { person, room } = await settle(await matrix.newEncryptedPerson(), { initial_state: [] });
    relay.toSynapse = async ({ path }) => {
      if (!path.endsWith("/media/v3/upload")) return;
      relay.toSynapse = undefined;
      await turnOn(person, room);
    };
    const file = await sendBack(person, room, "Caught in the act");
    expect(file.text).toBe("Caught in the act");
  });

  test("the agent gets its device at once, and reads the next message", async () => {
    const { person, room, agent, ask } = await settle(await matrix.newEncryptedPerson(), {
      initial_state: [],
    });
    await ask("in the clear");
    await turnOn(person, room);
    await until(async () => expect(await devicesOf(person, agent)).toHaveLength(1));
    await expectNewDevice(person, agent);
    await ask("now in secret");
    expect(JSON.stringify(await person.wire(room))).not.toContain("now in secret");
  });
});
