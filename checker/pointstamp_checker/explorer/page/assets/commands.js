// What the buttons and the keys do.

const PLAY_MILLISECONDS = 420;

function commandsFor(screen) {
  const { source } = screen;
  const { about } = screen.constants;
  const view = () => source.state.view;
  const actionsOf = (kind) => view().actions.filter((action) => action.kind === kind);

  /** Returns what the task does, or nothing if it fails. The reader is then told why. */
  async function attempt(task, doing = null) {
    byId("dialog").close();
    toast(doing, "progress", 0);
    try {
      const result = await task();
      toast(null);
      return result;
    } catch (error) {
      screen.isPlaying = false;
      if (error instanceof LostServer) byId("lost").hidden = false;
      toast(error instanceof LostServer ? null : sentence(error.message));
    } finally {
      screen.show();
    }
  }

  function run(command, argument = null, doing = null) {
    screen.isPlaying = false;
    return attempt(() => source.run(command, argument), doing);
  }

  async function togglePlaying() {
    const turn = (screen.isPlaying = !screen.isPlaying && Symbol());
    screen.show();
    while (turn && screen.isPlaying === turn) {
      await attempt(() => source.run("play", null));
      const { last, status, step, steps } = view();
      const isOver = source.isLive ? status !== "running" : step === steps;
      if (isOver || last?.violates.length) return turn === screen.isPlaying && togglePlaying();
      await sleep(PLAY_MILLISECONDS);
    }
  }

  /** Positions that the slider passes while the server is answering are skipped. */
  async function scrub() {
    if (screen.isScrubbing) return;
    screen.isScrubbing = true;
    for (let shown = null; shown !== byId("scrubber").valueAsNumber;) {
      shown = byId("scrubber").valueAsNumber;
      await run("goTo", shown);
    }
    screen.isScrubbing = false;
    byId("scrubber").value = view().step;
  }

  async function seek(goal) {
    const search = await run("seek", goal, `Z3 is looking for a way to ${goal}…`);
    if (search) toast(search.text, search.outcome === "reached" ? "notice" : "waiting", 0);
  }

  function saveAs(path, ending) {
    const name = `${about.name.replace(/[^\w.-]+/g, "-")}-step-${view().step}.${ending}`;
    return attempt(async () => download(await source.file(path), name), `Writing ${name}…`);
  }

  async function whyNot(id) {
    screen.askedId = id;
    screen.showTab("Why not?");
    if (source.isLive) await attempt(() => source.explain(id));
    const { asked } = screen.scene;
    if (!asked) return;
    scrollWithin(byId("panel"), byId("panel").querySelector("[aria-expanded=true]").parentElement);
    screen.board.reveal(asked.worker, asked.stage);
  }

  function nextWaiting() {
    const ids = waitingNotifications(view()).map((each) => each.id);
    whyNot(ids[(ids.indexOf(screen.scene.asked?.id) + 1) % ids.length]);
  }

  function turnTab(key) {
    const names = Object.keys(screen.tabs);
    screen.showTab(names.at((names.indexOf(screen.tab) + (key === "]" ? 1 : -1)) % names.length));
  }

  const named = (each) => ({
    ...each,
    argument: each.name,
    isCurrent: each.name === source.state.mutant,
  });

  return {
    take: (id) => run("take", id),
    takeNumber: (key) => run("take", (current) => listedStep(current, key)),
    checkpoint: () => run("take", "checkpoint"),
    undo: () => run("undo"),
    redo: () => run("redo"),
    play: () => run("play"),
    recover: () => run("recover"),
    finish: () => run("finish", null, "Finishing the run…"),
    goTo: (step) => run("goTo", step),
    toStart: () => run("goTo", 0),
    toEnd: () => run("goTo", view().steps),
    switchTo: (branch) => run("switchTo", branch),
    switchRun: () => (location.hash = location.hash === OTHER_RUN ? "" : OTHER_RUN),
    setMutant: (name) => run("setMutant", name, "Taking the run again…"),
    save: () => saveAs("/schedule", "json"),
    export: () => saveAs("/replay", "html"),
    showTab: (name) => screen.showTab(name),
    help: () => showHelp(shortcutsFor(source)),
    closeDialog: () => byId("dialog").close(),
    chooseGoal: () =>
      pick(
        "Find a goal",
        "Z3 looks for a way from this step, and the explorer takes it.",
        "seek",
        about.goals.map(named),
      ),
    chooseMutant: () =>
      pick(
        "Plant a fault",
        "The run is taken again, in a runtime with this fault. The model stays as it is.",
        "setMutant",
        [
          { name: "none", description: "The runtime as it is.", argument: null },
          ...about.mutants.map(named),
        ],
      ),
    chooseVictim: () =>
      pick(
        "Crash a process",
        "Every worker stops, and all that is not in a checkpoint is lost.",
        "take",
        actionsOf("crash").map(victimOption),
      ),
    chooseBranch: () =>
      pick(
        "Switch branch",
        "Another step from an earlier moment begins a branch.",
        "switchTo",
        source.state.branches.map(branchOption),
      ),
    togglePlaying,
    toggleTheme,
    scrub,
    seek,
    whyNot,
    nextWaiting,
    turnTab,
  };
}

function listedStep(view, number) {
  const action = choicesOf(view)[number - 1];
  if (!action) throw new Refusal(`the list of enabled steps has no number ${number}`);
  return action.id;
}

const victimOption = ({ id, worker }) => ({
  name: workerName(worker),
  description: "",
  argument: id,
});

function branchOption({ branch, leaves_after, first, steps, is_current }) {
  const origin = branch ? `Leaves after step ${leaves_after}, with ${first}.` : "The first run.";
  const description = `${origin} It has ${counted(steps, "step")}.`;
  return { name: `Branch ${branch + 1}`, description, argument: branch, isCurrent: is_current };
}
