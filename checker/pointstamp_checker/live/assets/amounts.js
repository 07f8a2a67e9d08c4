// Numbers, as they are read at a glance.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const amount = (number) => COMPACT.format(number < 10 ? number.toFixed(1) : Math.round(number));
const perSecond = (rate) => `${amount(rate)}/s`;
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
  return `${amount(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** The sum of one field of the samples of the job's inputs, or of its outputs. */
function totalOf(sample, side, field) {
  return sum(Object.values(sample[side]).map(({ stage }) => sample.stages[stage]?.[field] ?? 0));
}
