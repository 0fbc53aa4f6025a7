const STAMP = /^\d{4}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3])[0-5]\d[0-5]\dZ$/;

/** `YYYYMMDDTHHMMSSZ` */
export function toStamp(instant: Date): string {
  return instant.toISOString().replace(/[-:]|\.\d+/g, "");
}

/** `YYYY-MM-DDTHH:MM:SSZ` */
export function stampToIso(stamp: string): string {
  return `${stampToDate(stamp)}T${stamp.slice(9, 11)}:${stamp.slice(11, 13)}:${stamp.slice(13)}`;
}

/** In milliseconds. */
export function stampToTime(stamp: string): number {
  const part = (start: number, length = 2): number => Number(stamp.slice(start, start + length));
  return Date.UTC(part(0, 4), part(4) - 1, part(6), part(9), part(11), part(13));
}

/** `YYYY-MM-DD` */
export function stampToDate(stamp: string): string {
  return `${stamp.slice(0, 4)}-${stamp.slice(4, 6)}-${stamp.slice(6, 8)}`;
}

/** `YYYY-MM-DD HH:MM:SS UTC`, for people. */
export function stampToText(stamp: string): string {
  return stampToIso(stamp).replace("T", " ").replace("Z", " UTC");
}

export function isRealStamp(stamp: string): boolean {
  // `Date` rolls 30 February over into March, which changes the day.
  const day = Number(stamp.slice(6, 8));
  return STAMP.test(stamp) && (day <= 28 || new Date(stampToIso(stamp)).getUTCDate() === day);
}

/** `YYYY-MM-DD HH:MM`, from ISO 8601. */
export function isoToMinute(iso: string): string {
  return iso.slice(0, 16).replace("T", " ");
}

/** The stamp of a record that does not say when it was written. */
export const UNDATED = "19700101T000000Z";
