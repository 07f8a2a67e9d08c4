// A strip beside a board that overflows, with a line for each stage and a mark for each column.

class Overview {
  constructor(board) {
    this.board = board;
    this.element = create(html("div.overview", { "aria-hidden": "true", hidden: true }));
    board.element.after(this.element);
    board.element.addEventListener("scroll", () => this.show());
    this.element.addEventListener("click", ({ target }) => {
      const stage = target.closest("[title]")?.title;
      const room = board.element.clientHeight / 3;
      if (stage) scrollWithin(board.element, board.cell(0, stage), room, room);
    });
  }

  show() {
    const { board } = this;
    // The wires are left out, since they may still be those of a taller board.
    const height = board.heads.offsetHeight + board.rows.offsetHeight;
    this.element.hidden = height <= board.element.clientHeight;
    if (this.element.hidden) return;
    const top = board.heads.getBoundingClientRect().bottom;
    const { bottom } = board.element.getBoundingClientRect();
    const line = (stage) => {
      const card = board.card(0, stage.name).getBoundingClientRect();
      const is = { seen: card.bottom > top && card.top < bottom, looped: stage.loops.length };
      const tones = board.columns.map((column) => column.mark(stage));
      const marks = tones.map((tone) => html(tone ? `i.${tone}` : "i"));
      return html("div", { is, title: stage.name }, marks);
    };
    render(this.element, board.outline.stages.map(line));
  }
}
