// The built Worker with a clock that can be moved. POST /clock?ms=N moves it ahead, and answers when every Actor has
// done the work that fell due. With `account`, only that Actor is woken.
import dormouse, { Actor as OnRealTime } from "./index.js";

export * from "./index.js";

const realNow = Date.now;
const names = new Set();
let ahead = 0;
Date.now = () => realNow() + ahead;

export class Actor extends OnRealTime {
  #setRealAlarm;
  #onAlarmDone = [];

  constructor(state, env) {
    const setRealAlarm = state.storage.setAlarm.bind(state.storage);
    state.storage.setAlarm = (at) => setRealAlarm(Math.max(realNow(), at - ahead));
    super(state, env);
    this.#setRealAlarm = setRealAlarm;
    if (state.id.name) names.add(state.id.name);
  }

  async alarm() {
    const waiting = this.#onAlarmDone.splice(0);
    await super.alarm();
    for (const resolve of waiting) resolve();
  }

  async catchUp() {
    do {
      const { promise, resolve } = Promise.withResolvers();
      this.#onAlarmDone.push(resolve);
      await this.#setRealAlarm(realNow() + 1);
      await promise;
    } while (((await this.ctx.storage.getAlarm()) ?? Infinity) < realNow() + 50);
  }
}

export default {
  async fetch(request, env, context) {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname !== "/clock") return dormouse.fetch(request, env, context);
    ahead += Number(searchParams.get("ms"));
    const woken = searchParams.has("account") ? [searchParams.get("account")] : [...names];
    await Promise.all(woken.map((name) => env.ACTOR.getByName(name).catchUp()));
    return Response.json({ ahead });
  },
};
