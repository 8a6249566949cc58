const secondsIn = { m: 60, h: 3600, d: 86_400 };

/** The seconds that a dashboard shows when it opens. */
export function spanOf({ time }) {
  const [, count, unit] = /^now-(\d+)(\w)$/.exec(time.from);
  return count * secondsIn[unit];
}
