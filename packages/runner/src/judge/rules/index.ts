import { hung } from "./hung.ts";
import { lost } from "./lost.ts";
import { overheat } from "./overheat.ts";
import type { Rule } from "./rule.ts";
import { shared } from "./shared.ts";
import { wrongResults } from "./wrong-results.ts";

/** In the order in which findings are listed. */
export const rules: readonly Rule[] = [wrongResults, lost, hung, overheat, shared];
