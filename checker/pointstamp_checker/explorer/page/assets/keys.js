// The keyboard. The help lists these.

const SHORTCUTS = [
  {
    keys: [..."123456789"],
    label: "1–9",
    command: "takeNumber",
    text: "Take a listed step",
    isLive: true,
  },
  { keys: ["ArrowLeft", "u"], label: "←", command: "undo", text: "Undo a step" },
  { keys: ["ArrowRight"], label: "→", command: "redo", text: "Redo a step" },
  { keys: ["Home"], command: "toStart", text: "Go to the start" },
  { keys: ["End"], command: "toEnd", text: "Go to the end" },
  { keys: ["p", " "], command: "togglePlaying", text: "Play, or stop" },
  { keys: ["r"], command: "play", text: "Take one step at random", isLive: true },
  { keys: ["f"], command: "finish", text: "Finish the run", isLive: true },
  { keys: ["b"], command: "chooseBranch", text: "Switch to another branch", isLive: true },
  { keys: ["k"], command: "checkpoint", text: "Begin a checkpoint", isLive: true },
  { keys: ["c"], command: "chooseVictim", text: "Crash a process", isLive: true },
  { keys: ["v"], command: "recover", text: "Recover every worker", isLive: true },
  { keys: ["g"], command: "chooseGoal", text: "Ask Z3 for a way to a goal", isLive: true },
  { keys: ["m"], command: "chooseMutant", text: "Switch a mutant on or off", isLive: true },
  { keys: ["s"], command: "save", text: "Save the schedule", isLive: true },
  { keys: ["e"], command: "export", text: "Export a replay", isLive: true },
  { keys: ["w"], command: "nextWaiting", text: "Why does a notification wait?" },
  { keys: ["[", "]"], label: "[ ]", command: "turnTab", text: "Show another panel" },
  { keys: ["t"], command: "toggleTheme", text: "Light or dark" },
  { keys: ["?"], command: "help", text: "This help" },
];

const shortcutsFor = (source) => SHORTCUTS.filter((each) => source.isLive || !each.isLive);

function listenForKeys(shortcuts, commands) {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (isChord(event) || moveAmongChoices(event) || byId("dialog").open) return;
    if (key === " " && target.matches("button, summary")) return;
    const shortcut = shortcuts.find(({ keys }) => keys.includes(key));
    if (!shortcut) return;
    event.preventDefault();
    commands[shortcut.command](key);
  });
}

/** Up and down move through a list of steps or options. */
function moveAmongChoices(event) {
  const neighbours = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" };
  if (!(event.key in neighbours) || !event.target.matches(".option, #choices .choice"))
    return false;
  event.preventDefault();
  event.target[neighbours[event.key]]?.focus();
  return true;
}
