/** Levenshtein's count of the insertions, deletions and substitutions that turn one text into another. */
function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let index = 0; index < from.length; index++) {
    const next = [index + 1];
    for (let column = 0; column < to.length; column++) {
      const substitution = (row[column] ?? 0) + (from[index] === to[column] ? 0 : 1);
      next.push(Math.min(substitution, (row[column + 1] ?? 0) + 1, (next[column] ?? 0) + 1));
    }
    row = next;
  }
  return row[to.length] ?? 0;
}

/** ` Did you mean X?` for the valid spelling nearest to `text`, or nothing if over `share` of its letters differ. */
export function didYouMean(text: string, spellings: readonly string[], share = 1 / 2): string {
  const typed = text.slice(0, 100).toLowerCase();
  const [nearest] = spellings
    .map((spelling) => ({ spelling, distance: editDistance(typed, spelling.toLowerCase()) }))
    .filter(({ spelling, distance }) => distance <= share * Math.max(typed.length, spelling.length))
    .sort((a, b) => a.distance - b.distance);
  return nearest ? ` Did you mean ${nearest.spelling}?` : "";
}
