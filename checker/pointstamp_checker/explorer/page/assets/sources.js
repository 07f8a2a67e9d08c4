// Where the views come from: a server, or the replay that an exported file holds.
//
// Each has a `state`, with the `view` of explorer/views.py, and `run`s a command to change it.

const POLL_MILLISECONDS = 700;

class Refusal extends Error {}

class LiveSource {
  isLive = true;
  first = 0;

  constructor(state) {
    this.state = state;
    this.queue = Promise.resolve();
  }

  /** Requests go one at a time, so that each knows the version that the last one left. */
  inTurn(task) {
    const done = this.queue.then(task);
    this.queue = done.catch(() => {});
    return done;
  }

  /** A function in place of the argument gets the view that is current when its turn comes. */
  run(command, given) {
    return this.inTurn(async () => {
      const argument = typeof given === "function" ? given(this.state.view) : given;
      const answer = await (await this.post("/command", { command, argument })).json();
      const timeline = [...this.state.timeline.slice(0, answer.kept), ...answer.timeline];
      this.state = { ...answer, timeline };
      return answer.result;
    });
  }

  /** A view may leave out some of a notification's blockers. This puts them in. */
  explain(id) {
    return this.inTurn(async () => {
      const waiting = waitingNotifications(this.state.view).find((each) => each.id === id);
      if (!waiting?.more_blockers) return;
      const [whole] = await (await this.post("/why-not", { id })).json();
      Object.assign(waiting, whole);
    });
  }

  file(path) {
    return this.inTurn(async () => (await this.post(path, {})).blob());
  }

  async post(path, body) {
    const response = await ask(path, { ...body, version: this.state.version });
    if (response.ok) return response;
    const { problem } = await response.json().catch(() => ({ problem: response.statusText }));
    await this.refresh();
    throw new Refusal(problem);
  }

  async refresh() {
    const response = await ask("/state");
    if (response.ok) this.state = await response.json();
  }

  /** Keeps up with other tabs, and notices when the server has gone. */
  async follow(onChange, onContact) {
    while (true) {
      await sleep(POLL_MILLISECONDS);
      try {
        const version = await (await ask("/version")).json();
        await this.inTurn(() => version > this.state.version && this.refresh().then(onChange));
        onContact(true);
      } catch {
        onContact(false);
      }
    }
  }
}

class ReplaySource {
  isLive = false;

  constructor(replay, { mutant, setting }) {
    this.replay = replay;
    this.first = replay.first;
    this.state = { timeline: replay.timeline, branches: [], mutant, setting };
    this.goTo(replay.opens_at);
  }

  async run(command, argument) {
    const { step } = this.state.view;
    const steps = { undo: step - 1, goTo: argument };
    this.goTo(steps[command] ?? step + 1);
  }

  goTo(wanted) {
    const steps = this.replay.timeline.length;
    const step = Math.max(this.first, Math.min(wanted, steps));
    const view = this.unpacked(this.replay.views[step - this.first]);
    if (step === this.first && step > 0) view.notes.push("This file leaves out the earlier steps.");
    if (step === steps && step < view.steps)
      view.notes.push("This file leaves out the later steps.");
    this.state.view = { ...view, steps };
  }

  /** See `_Table` in export.py. */
  unpacked(place) {
    const entry = this.replay.table[place];
    if (Array.isArray(entry)) return entry.map((each) => this.unpacked(each));
    if (entry === null || typeof entry !== "object") return entry;
    const values = this.unpacked(entry.values);
    return Object.fromEntries(this.unpacked(entry.keys).map((key, n) => [key, values[n]]));
  }
}
