// Showing the source's state in each part of the page.

class Screen {
  constructor(constants, source) {
    this.constants = constants;
    this.source = source;
    this.edges = new Map(constants.outline.edges.map((edge) => [edge.name, edge]));
    this.board = new Board(byId("board"), constants.outline);
    this.spaceTime = new SpaceTime(byId("spacetime"));
    this.tabs = {
      Rule: rulePanel,
      "Why not?": whyNotPanel,
      Counts: countsPanel,
      State: statePanel,
      Output: outputPanel,
      Steps: historyPanel,
    };
    this.tab = "Rule";
    this.askedId = null;
    this.isPlaying = false;
    this.isScrubbing = false;
    if (constants.report) {
      this.tabs = { Report: ({ report }) => html("pre", report), ...this.tabs };
      this.tab = "Report";
    }

    const { name } = constants.about;
    document.title = `${name} · pointstamp`;
    document.body.classList.toggle("replay", !source.isLive);
    render(byId("name"), name);
    render(byId("legend"), legend());
    addEventListener("resize", () => this.spaceTime.show(this.scene));
  }

  /** All that a part of the page may show. `asked` is the notification that is being explained. */
  get scene() {
    const { state } = this.source;
    const waiting = this.tab === "Why not?" ? waitingNotifications(state.view) : [];
    const asked = waiting.find((each) => each.id === this.askedId) ?? waiting[0];
    return { ...this.constants, ...state, source: this.source, edges: this.edges, asked };
  }

  show() {
    const { scene } = this;
    const { view } = scene;
    render(byId("about"), facts(scene).filter(Boolean).join(" · "));
    render(byId("tools"), scene.source.isLive ? tools(scene) : scene.mutant && mutantTag(scene));
    render(byId("banners"), banners(scene));
    render(byId("choices-title"), choicesTitle(scene));
    render(byId("choices"), choiceList(scene));
    render(
      byId("tabs"),
      Object.keys(this.tabs).map((name) => this.tabButton(name, view)),
    );
    render(byId("panel"), this.tabs[this.tab](scene));
    this.showTransport(scene);
    this.spaceTime.show(scene);
    const hasModel = view.workers.length > 0;
    byId("stage").hidden = byId("legend").hidden = !hasModel;
    byId("history").hidden = hasModel;
    render(byId("history"), !hasModel && historyPanel(scene));
    this.board.show(view.workers.map((worker) => new WorkerColumn(worker, scene)));
    if (view.at !== this.shown?.at) this.followStep(scene);
    this.shown = view;
  }

  followStep(scene) {
    const { last, workers, step } = scene.view;
    if (last?.stage && workers.length) this.board.reveal(last.worker, last.stage);
    revealCurrentStep();
    // On a long board the step has just scrolled into sight, and more motion would only confuse.
    if (step - 1 === this.shown?.step && !this.board.isLong) animateSending(this.board, scene);
  }

  showTab(name) {
    this.tab = name;
    byId("panel").scrollTop = 0;
    this.show();
    revealCurrentStep();
  }

  tabButton(name, view) {
    const count = name === "Why not?" ? waitingNotifications(view).length : 0;
    const isNew = name === "Output" && view.outputs.some((output) => output.is_new);
    const attributes = {
      role: "tab",
      "aria-selected": String(name === this.tab),
      ...runs("showTab", name),
    };
    const label = html("span", { is: { new: isNew } }, name);
    return html("button", attributes, label, count > 0 && html("span.badge", count));
  }

  showTransport({ view, branches, source, whichRun }) {
    const isAtStart = view.step === source.first;
    const isAtEnd = view.step === view.steps;
    const canPlay = source.isLive ? view.status === "running" : !isAtEnd;
    const playing = this.isPlaying ? [icon("pause"), "Stop"] : [icon("play"), "Play"];
    render(
      byId("transport"),
      tool("undo", source.isLive ? "← Undo" : "← Back", "Go back one step (←)", !isAtStart),
      tool("redo", source.isLive ? "Redo →" : "Next →", "Go on along this run (→)", !isAtEnd),
      tool("togglePlaying", playing, source.isLive ? "Play at random (p)" : "Play (p)", canPlay),
      source.isLive && tool("finish", "Finish", "Take steps fairly, to the end (f)", canPlay),
    );
    Object.assign(byId("scrubber"), { min: source.first, max: view.steps });
    if (!this.isScrubbing) byId("scrubber").value = view.step;
    render(byId("position"), `step ${view.step} of ${view.steps}`);
    const current = branches.findIndex((branch) => branch.is_current) + 1;
    const label = `Branch ${current} of ${branches.length}`;
    render(
      byId("branches"),
      branches.length > 1 && tool("chooseBranch", label, "Switch branch (b)"),
      whichRun && tool("switchRun", `${whichRun} · switch`, "The report compares two runs"),
    );
    const goals = view.situations.map((name) => html("span.tag.notice", name));
    render(byId("caption"), view.last?.text ?? "The run has yet to take a step.", goals);
    byId("caption").title = view.last?.text ?? "";
  }
}

const facts = ({ about: { workers, rules }, setting, source }) => [
  !source.isLive && "a replay",
  workers > 0 && counted(workers, "worker"),
  rules,
  setting,
];

const mutantTag = ({ mutant }) => html("span.tag.alarm", `Mutant: ${mutant}`);

function tool(command, label, title, isEnabled = true, more = {}) {
  return html("button", { title, disabled: !isEnabled, ...runs(command), ...more }, label);
}

function tools({ view, about, mutant }) {
  const offers = (kind) => view.actions.some((action) => action.kind === kind);
  const planted = { is: { alarm: mutant }, "aria-pressed": String(mutant !== null) };
  return [
    offers("recover") &&
      tool("recover", [icon("recover"), "Recover all"], "Recover every worker (v)"),
    tool(
      "checkpoint",
      [icon("disk"), "Checkpoint"],
      "Begin a checkpoint (k)",
      offers("checkpoint"),
    ),
    tool("chooseVictim", [icon("crash"), "Crash…"], "Crash a process (c)", offers("crash")),
    tool("chooseGoal", "Find a goal…", "Ask Z3 for a way from here (g)", about.goals.length > 0),
    tool(
      "chooseMutant",
      mutant ? `Mutant: ${mutant}` : "Mutant…",
      "Plant a fault in the runtime (m)",
      about.mutants.length > 0,
      planted,
    ),
    tool("save", "Save", "Save the schedule up to this step (s)"),
    tool("export", "Export", "Export one HTML file that replays this run (e)"),
  ];
}
