import { asSentence, counted, inSeconds, sum, tracingWorkload, workName } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import { describeLocation } from "../location.ts";
import { ownJobFault } from "../multi-gpu/blame.ts";
import { claim, type Rule } from "./rule.ts";

function failedChecks({ facts: { steps, firstMismatch: first } }: Evidence): string | false {
  const failing = steps.filter(({ step, errors }) => errors > 0 || step === first?.step);
  if (failing.length === 0 && !first) return false;
  // A run can end between a mismatch and the sample that counts it.
  const failed = counted(Math.max(sum(failing.map(({ errors }) => errors)), 1), "check");
  const where = failing.length > 0 ? ` in ${[...new Set(failing.map(({ work }) => workName(work)))].join(", ")}` : "";
  const detail =
    first &&
    ` The first, ${inSeconds(first.t)} into the run, was the ${first.check} check: ${asSentence(first.message)}`;
  return `${failed} failed${where}.${detail ?? ""}`;
}

function tracing({ facts: { steps, location, firstMismatch } }: Evidence): string | false {
  if (location) return describeLocation(location);
  const isClean = steps.some(({ work, covered, errors }) => work.workload === tracingWorkload && covered && !errors);
  return Boolean(firstMismatch) && isClean && `It was not traced to an SM: ${tracingWorkload} found no error.`;
}

export const wrongResults: Rule = {
  name: "WrongResults",
  kind: "wrong-results",
  item: "results",
  blame: "card",
  summary: "gave wrong results",
  when: { fail: "Any check failed. The card stays loaded, so that the count shows how bad it is." },
  advice:
    "Take the card out of service, and distrust its recent work. If it was overclocked, undo that and run again. Otherwise return it with the run's folder, even if a later run passes.",
  standsUntil: "pass",
  isOfWork: true,
  judge(evidence) {
    const { operation } = evidence.facts;
    const named = operation && `In training, the first operation to differ was ${operation}.`;
    const found = claim({
      fail: [failedChecks(evidence), named, tracing(evidence), ownJobFault(evidence, "wrong-results")],
    });
    return found && { ...found, location: evidence.facts.location };
  },
};
