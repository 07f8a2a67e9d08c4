// Starting the monitor's page, and keeping it up to date.

const SAMPLE_MILLISECONDS = 500;
const MOST_WORKERS_ABREAST = 4;

class Watch {
  constructor(name, outline) {
    this.name = name;
    this.outline = outline;
    this.board = new Board(byId("board"), outline);
    this.chart = new RateChart(byId("chart"));
    this.isFrozen = false;
    this.isLost = false;
    /** The reader's choices. Each has a default until it is made. */
    this.isSummed = null;
    this.askedPort = null;
  }

  hear(sample) {
    this.chart.add(sample);
    if (!this.isFrozen) this.sample = sample;
  }

  /** The frontier that is being explained: by default, the last one that is not complete. */
  get asked() {
    const { frontiers } = this.sample;
    const [stage, port] = this.askedPort ?? [];
    const chosen = frontiers.find((each) => each.stage === stage && each.port === port);
    return chosen ?? frontiers.findLast((each) => each.times.length);
  }

  get showsSum() {
    const { length } = this.sample.workers;
    return !length || (this.isSummed ?? length > MOST_WORKERS_ABREAST);
  }

  show() {
    const { sample, outline, asked, showsSum } = this;
    const state = this.isLost ? "no answer" : sample.state;
    const tone = { running: "notice", "no answer": "alarm" }[state] ?? "waiting";
    document.title = `${this.name} · ${state} · pointstamp`;
    document.body.classList.toggle("still", this.isLost || this.isFrozen);
    byId("lost").hidden = !this.isLost;
    render(byId("state"), html(`span.chip.${tone}`, state));
    render(
      byId("about"),
      `for ${duration(sample.seconds)} · ${counted(sample.restarts, "restart")}`,
    );
    const toggle = (command, isOn, label, title) =>
      html("button.data", { "aria-pressed": String(isOn), title, ...runs(command) }, label);
    render(
      byId("tools"),
      toggle("toggleSum", showsSum, "Sum the workers", "One column for the whole job (s)"),
      toggle("toggleFrozen", this.isFrozen, "Freeze", "Keep this picture; the job runs on (p)"),
    );
    const scene = { sample, outline, asked };
    render(byId("banners"), waitBanners(sample));
    render(byId("tiles"), tiles(sample));
    render(byId("panel"), ...eventTimePanel(sample), ...frontierPanel(scene));
    this.chart.show();
    this.board.show(
      (showsSum ? [sample] : sample.workers).map((part) => new JobColumn(part, scene)),
    );
  }
}

async function main({ name, outline, sample }) {
  const watch = new Watch(name, outline);
  render(byId("name"), name);
  const changing = (change) => (argument) => {
    change(argument);
    watch.show();
  };
  const commands = {
    ask: changing((port) => (watch.askedPort = port)),
    toggleSum: changing(() => (watch.isSummed = !watch.showsSum)),
    toggleFrozen: changing(() => (watch.isFrozen = !watch.isFrozen)),
    toggleTheme,
  };
  listenForCommands(commands);
  const shortcuts = { s: commands.toggleSum, p: commands.toggleFrozen, t: toggleTheme };
  document.addEventListener("keydown", (event) => isChord(event) || shortcuts[event.key]?.());
  showLegends();
  watch.hear(sample);
  while (true) {
    watch.show();
    await sleep(SAMPLE_MILLISECONDS);
    const latest = await ask("/shown")
      .then((response) => response.json())
      .catch(() => null);
    watch.isLost = !latest;
    if (latest) watch.hear(latest);
  }
}

function showLegends() {
  const entry = (tone, name, text) => html(`span.${tone}`, icon(name), text);
  render(
    byId("legend"),
    entry("data", "message", "queued records"),
    entry("faint", "key", "capability"),
    entry("faint", "flag", "frontier: click one"),
    entry("notice", "bell", "pending notifications"),
    html("span.waiting.toned", "outlined: holds the chosen frontier back"),
  );
  const series = (tone, text) => html(`strong.toned.${tone}`, text);
  render(
    byId("chart-title"),
    html("span", "Records a second"),
    series("data", "— in"),
    series("notice", "┅ out"),
  );
}
