// Numbers and times for people.

const whole = new Intl.NumberFormat("en");
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const count = (number) => whole.format(number);
export const about = (number) => rough.format(number);
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
// Rounded down, so that only all of them is 100%.
export const percent = (share) =>
  `${about(Math.floor(share * (share < 0.1 ? 1e4 : 1e3) + 1e-9) / (share < 0.1 ? 100 : 10))}%`;
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

export function latency(seconds) {
  if (seconds === undefined) return "–";
  const rounded = Number(seconds.toPrecision(2));
  return rounded && rounded < 1 ? `${about(rounded * 1000)} ms` : `${about(rounded)} s`;
}

export function duration(seconds) {
  if (seconds < 10) return latency(seconds);
  const total = Math.round(seconds);
  if (total < 60) return `${total} s`;
  const [large, small, units] = total < 3600
    ? [Math.floor(total / 60), total % 60, ["min", "s"]]
    : [Math.floor(total / 3600), Math.floor(total / 60) % 60, ["h", "min"]];
  return `${count(large)} ${units[0]}${small ? ` ${small} ${units[1]}` : ""}`;
}

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1)) / 3), 4);
  return `${about(size / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

// A first word that is a file's name, or another such thing, keeps its case.
export const sentence = (text) =>
  (/^[a-z]+([ :,]|$)/.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text);
