import { type Result, workName } from "@burnwatch/contract";

/** One result for each work: of a sweep the largest problem, as a small one may fit a cache. `crossover` has no rate. */
export function mainResults(results: Result[]): Result[] {
  const rated = results.filter(({ crossover }) => !crossover);
  return [...new Map(rated.map((result) => [workName(result), result])).values()];
}
