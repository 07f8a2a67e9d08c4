// The board: the dataflow once for each worker, with a card for each stage.
//
// The browser lays out the cards, in rows that line up across the workers. The wires are then
// drawn between them, so a card may grow with what it has to show.

const LEAST_CARD_WIDTH = 155;
const LEAST_COLUMN_WIDTH = 205;
// The gaps between rows follow the window alone, so that no step makes them jump.
const ROOM_FOR_HEADS = 80;
const USUAL_CARD_HEIGHT = 66;
const LEAST_STAGES_OF_A_LONG_BOARD = 9;

class Board {
  /** `outline` is an `Outline` of pictures/outline.py. */
  constructor(element, outline) {
    this.element = element;
    this.outline = outline;
    this.columns = [];
    this.heads = create(html("div.heads"));
    this.rows = create(html("div.rows"));
    this.wires = create(svg("svg.wires", { "aria-hidden": "true" }));
    this.sheet = create(html("div.sheet"));
    this.sheet.append(this.wires, this.rows);
    element.append(this.heads, this.sheet);
    this.isLong = outline.stages.length >= LEAST_STAGES_OF_A_LONG_BOARD;
    this.overview = new Overview(this);
    new ResizeObserver(() => requestAnimationFrame(() => this.show(this.columns))).observe(element);
  }

  /**
   * A column has a `head()`, and for each stage a `card(stage)` and an `inbox(stage)` above it.
   * `look(edge)` gives a wire's classes. `deliveries` are messages from other columns.
   * `mark(stage)` gives a stage's tone in the overview, if it has one.
   */
  show(columns) {
    this.columns = columns;
    if (!columns.length) return;
    const width = Math.max(this.element.clientWidth / columns.length, LEAST_COLUMN_WIDTH);
    const abreast = Math.max(1, Math.floor((width - 50) / LEAST_CARD_WIDTH));
    if (abreast !== this.routes?.abreast) this.routes = new Routes(this.outline, abreast);
    const { style } = this.element;
    style.setProperty("--columns", columns.length);
    style.setProperty("--least-column", `${LEAST_COLUMN_WIDTH}px`);
    style.setProperty("--most-abreast", Math.max(...this.routes.rows.map((row) => row.length)));
    style.setProperty("--left", `${this.routes.margin("left")}px`);
    style.setProperty("--right", `${this.routes.margin("right")}px`);
    const spare =
      (this.element.closest("main").clientHeight - ROOM_FOR_HEADS) / this.routes.rows.length -
      USUAL_CARD_HEIGHT;
    style.setProperty("--gap", `${Math.round(Math.max(44, Math.min(spare, 72)))}px`);
    render(
      this.heads,
      columns.map((column) => column.head()),
    );
    render(
      this.rows,
      this.routes.rows.map((stages) => this.row(stages)),
    );
    [...this.rows.children].forEach(({ style }, row) => {
      style.setProperty("--headroom", `${this.routes.headroom(row)}px`);
    });
    this.overview.show();
    this.drawWires();
  }

  row(stages) {
    const slot = (column, stage) => [html("div.inbox", column.inbox(stage)), column.card(stage)];
    const cell = (column) =>
      html(
        "div.cell",
        stages.map((stage) => slot(column, stage)),
      );
    return html("div.row", this.columns.map(cell));
  }

  cell(column, stage) {
    return this.rows.children[this.routes.rowOf.get(stage)].children[column];
  }

  card(column, stage) {
    return this.cell(column, stage).children[2 * this.routes.placeOf.get(stage) + 1];
  }

  inbox(column, stage) {
    return this.card(column, stage).previousElementSibling;
  }

  /** Scroll just far enough to show a card, and the messages above and below it. */
  reveal(column, stage) {
    scrollWithin(this.element, this.cell(column, stage), this.heads.offsetHeight, 50);
  }

  drawWires() {
    const origin = this.sheet.getBoundingClientRect();
    const measure = (element) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      const [x, y] = [left - origin.left, top - origin.top].map(Math.round);
      return { left: x, top: y, width, right: x + width, bottom: y + height };
    };
    const places = this.columns.map((_, column) => ({
      card: remembering((stage) => measure(this.card(column, stage))),
      cell: remembering((stage) => measure(this.cell(column, stage))),
    }));
    const drawn = this.columns.map((column, index) =>
      svg(
        "g",
        this.routes.loops.map((loop) => drawLoop(loop, this.routes, places[index])),
        this.outline.edges
          .map((edge) => ({ edge, look: column.look(edge) }))
          .sort((one, other) => Number(!!one.look.blocking) - Number(!!other.look.blocking))
          .map(({ edge, look }) => drawWire(edge, look, this.routes, places[index])),
        (column.deliveries ?? [])
          .filter(({ edge }) => !this.routes.rails.has(edge.name))
          .map(({ sender, edge }) => drawDelivery(edge, places[sender], places[index])),
      ),
    );
    render(this.wires, drawn);
  }
}

function remembering(compute) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}

/** A stage's card. `corner` goes beside its name. */
function stageCard(stage, is, corner, ...contents) {
  const name = html("span.name", { title: stage.name }, stage.name);
  const attributes = { is: { [stage.role]: true, ...is }, role: "group", "aria-label": stage.name };
  return html("div.card", attributes, html("div.title", name, corner), contents);
}

/** `times` are a frontier's, as text. */
function frontierChip(times, title, is = {}, ...more) {
  const attributes = { title, is };
  const shown = times.length ? times.map((time) => html("span", time)) : "done";
  return html("span.chip.frontier", attributes, icon("flag"), shown, more);
}
