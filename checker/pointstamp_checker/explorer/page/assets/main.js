// Starting the explorer's page. Its data has a `state` from a server, or a `replay`.

const OTHER_RUN = "#other";

/** A replay may hold an `other` run, with a plan of its own. The address says which is shown. */
function main({ other, ...data }) {
  if (!other) return start(data);
  addEventListener("hashchange", () => location.reload());
  const isOther = location.hash === OTHER_RUN;
  start({ ...data, ...(isOther && other), whichRun: isOther ? "The other run" : "This run" });
}

function start({ state, replay, ...constants }) {
  const source = replay ? new ReplaySource(replay, constants.about) : new LiveSource(state);
  const screen = new Screen(constants, source);
  const commands = commandsFor(screen);
  listenForCommands(commands);
  listenForKeys(shortcutsFor(source), commands);
  byId("scrubber").addEventListener("input", commands.scrub);
  byId("dialog").addEventListener(
    "click",
    ({ target }) => target === byId("dialog") && target.close(),
  );
  for (const type of ["pointerover", "pointerleave", "focusin", "focusout"]) {
    byId("choices").addEventListener(type, pointAtChoice);
  }
  screen.show();
  if (source.isLive)
    source.follow(
      () => screen.show(),
      (isThere) => (byId("lost").hidden = isThere),
    );
}

/** A step in the list lights up its button on the board. */
function pointAtChoice({ type, target }) {
  const isEntering = type === "pointerover" || type === "focusin";
  const pointed = isEntering && target.closest(".choice")?.dataset.argument;
  for (const chip of byId("board").querySelectorAll(".chip.enabled")) {
    chip.classList.toggle("pointed", chip.dataset.argument === pointed);
  }
}
