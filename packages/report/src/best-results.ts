import { type Result, workName } from "@burnwatch/contract";

/** One result for each work: of a sweep, the problem with the highest rate. `crossover` is a study, not a rate. */
export function bestResults(results: Result[]): Result[] {
  const best = new Map<string, Result>();
  for (const result of results.filter(({ crossover }) => !crossover)) {
    const rival = best.get(workName(result));
    if (!rival || (result.sustained ?? 0) > (rival.sustained ?? 0)) best.set(workName(result), result);
  }
  return [...best.values()];
}
