// Small drawings, as paths on a grid of 16 by 16, so that none depends on a font.

const ICONS = {
  bell: "M3 11.5h10c-1-1-1.5-2-1.5-4.5a3.5 3.5 0 0 0-7 0c0 2.5-.5 3.5-1.5 4.5zM6.7 14h2.6",
  key: "M8 8h6.5v3M11.7 8v2.2M8 8a3.2 3.2 0 1 0 0 .01",
  flag: "M4 14V2.5h8.5l-2 3 2 3H4",
  message: "M2 4h12v8.5H2zM2 4l6 5 6-5",
  feed: "M8 2v8M4.5 6.5 8 10l3.5-3.5M3 13.5h10",
  flush: "M8 13V3M4 7l4-4 4 4",
  learn: "M8 3v10M4 9l4 4 4-4",
  crash: "M9.5 1.5 3.5 9H8l-1.5 5.5 6-7.5H8z",
  recover: "M3 8a5 5 0 1 0 1.7-3.8L3 5.7M3 2.5v3.2h3.2",
  disk: "M3 3h8l2 2v8H3zM5.5 13V9h5v4",
  pause: "M5.5 3v10M10.5 3v10",
  play: "M5 3l8 5-8 5z",
  dot: "M8 6.5a1.5 1.5 0 1 0 .01 0",
};

function icon(name) {
  const attributes = { viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg.icon", attributes, svg("path", { d: ICONS[name] }));
}
