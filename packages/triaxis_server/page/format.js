// Numbers, dates and names as people read them.

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** The day on the speaker's own calendar, which is the one that the model is told. */
export const day = (iso) => DAY.format(new Date(iso.slice(0, 10)));
export const moment = (iso) => MOMENT.format(new Date(iso));
export const percent = (share) => `${Math.round(share * 100)}%`;
export const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}`;
export const words = (name) => name.replaceAll("_", " ");

export function counted(number, one, many = `${one}s`) {
  return `${number.toLocaleString()} ${number === 1 ? one : many}`;
}

export function clipped(text, most) {
  const characters = [...text.slice(0, 2 * most + 1)];
  return characters.length > most
    ? `${characters
        .slice(0, most - 1)
        .join("")
        .trimEnd()}…`
    : text;
}
