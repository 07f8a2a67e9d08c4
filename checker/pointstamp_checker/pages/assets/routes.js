// Which stages share a row of the board, and on which rail each long wire runs.

const RAIL_GAP = 9;
const MOST_MARGIN = 45;
const LOOP_INSET = 5;

class Routes {
  /** A row has at most `abreast` cards. */
  constructor({ stages, edges }, abreast) {
    this.abreast = abreast;
    this.rows = [...grouped(stages, (stage) => stage.layer).values()].flatMap((layer) =>
      range(Math.ceil(layer.length / abreast)).map((n) =>
        layer.slice(n * abreast, (n + 1) * abreast),
      ),
    );
    this.rowOf = new Map(this.rows.flatMap((row, n) => row.map(({ name }) => [name, n])));
    this.placeOf = new Map(this.rows.flatMap((row) => row.map(({ name }, n) => [name, n])));
    this.loops = [...new Set(stages.flatMap((stage) => stage.loops))].map((loop) => {
      const inside = stages.filter((stage) => stage.loops.includes(loop));
      const depth = inside[0].loops.indexOf(loop);
      return { first: inside[0].name, last: inside.at(-1).name, depth };
    });
    for (const loop of this.loops) {
      loop.below = this.opening(loop.first).filter((other) => other.depth < loop.depth).length;
    }
    this.depth = Math.max(0, ...stages.map((stage) => stage.loops.length));
    this.tracks = { left: [], right: [] };
    this.rails = new Map();
    const length = (edge) => Math.abs(this.rowOf.get(edge.target) - this.rowOf.get(edge.source));
    [...edges].sort((one, other) => length(one) - length(other)).forEach((edge) => this.lay(edge));
  }

  /** Wires from one port may share a track. */
  lay(edge) {
    const [from, to] = [this.rowOf.get(edge.source), this.rowOf.get(edge.target)];
    if (to === from + 1) return;
    const side = to > from || this.isLeftOfCentre(edge.source) ? "left" : "right";
    const span = { top: Math.min(from + 1, to), bottom: Math.max(from + 1, to), edge };
    const fits = ({ top, bottom, edge: other }) =>
      bottom < span.top ||
      top > span.bottom ||
      (other.source === edge.source && other.leaves_at === edge.leaves_at);
    const tracks = this.tracks[side];
    let track = tracks.findIndex((spans) => spans.every(fits));
    if (track < 0) track = tracks.push([]) - 1;
    tracks[track].push(span);
    this.rails.set(edge.name, { side, track });
  }

  /** Wires go down on the left, and up on the right unless they would pass under a neighbour. */
  isLeftOfCentre(stage) {
    return 2 * this.placeOf.get(stage) + 1 < this.rows[this.rowOf.get(stage)].length;
  }

  /** The loops that begin with a stage. */
  opening(stage) {
    return this.loops.filter((loop) => loop.first === stage);
  }

  /** The room that the frames of loops need above a row. */
  headroom(row) {
    const opened = this.opening(this.rows[row][0].name).length;
    const follows = this.loops.some((loop) => this.rowOf.get(loop.last) === row - 1);
    return LOOP_HEADING * (opened + Number(follows));
  }

  gap(side) {
    return Math.min(RAIL_GAP, MOST_MARGIN / this.tracks[side].length);
  }

  /** The room beside the cards, for rails and the frames of loops. */
  margin(side) {
    return 12 + this.depth * LOOP_INSET + this.tracks[side].length * this.gap(side);
  }
}
