import { asSentence, type CardFacts, inSeconds, workName } from "@burnwatch/contract";
import { measuredOn, modelOf } from "@burnwatch/hardware";
import type { Evidence, Subject } from "../evidence.ts";
import type { Rule } from "./rule.ts";

type Fault = CardFacts["kernelFaults"][number];

/** CUDA_ERROR_LAUNCH_TIMEOUT, which a display's watchdog gives a sound card. */
const launchTimeout = 702;

/** Whether the kernel and problem that faulted are known to be right, so that the fault is not ours. */
function isKnownToPass({ card, facts, plan, peers }: Evidence, { step }: Fault): boolean {
  const own = facts.steps.find((each) => each.step === step)?.work;
  const passedOn = (peer: Subject) =>
    peer.facts.steps.some(
      ({ step: index, work, covered, errors }) =>
        index === step &&
        covered &&
        errors === 0 &&
        (!own || (own.implementation === work.implementation && own.kernel === work.kernel)),
    ) && !peer.facts.kernelFaults.some((each) => each.step === step);
  const isOurProblem = plan.steps[step]?.problem === undefined && !card.board;
  return peers.some(passedOn) || (isOurProblem && measuredOn(modelOf(card)) !== undefined);
}

export const kernelFault: Rule = {
  name: "KernelFault",
  kind: "kernel-fault",
  item: "driver",
  blame: "card-or-slot",
  summary: "faulted in a kernel",
  when: {
    fail: "A kernel faulted again in a new process, and that kernel and problem pass on a peer or on an H100 or H200 that burnwatch was tested on. With no such proof, or under a display's watchdog, the card is `untested`.",
    warn: "A kernel faulted once, with CUDA status 700, 702, 714, 715, 719 or 226, and the step then ran in a new process.",
  },
  advice:
    "Undo any overclock, reset the card and run again. Return it if it faults again in another slot, or in its own if it is a module such as SXM.",
  standsUntil: "pass",
  isSymptom: true,
  judge(evidence) {
    const { facts, plan, readings } = evidence;
    const faults = facts.kernelFaults.filter(
      ({ status }) => status !== launchTimeout || !readings.ever("displayActive"),
    );
    const [first, second] = faults;
    if (!first) return undefined;
    const account = ({ t, step, message }: Fault) => {
      const work = plan.steps[step];
      return `${inSeconds(t)} into the run${work ? `, in ${workName(work)}` : ""}: ${asSentence(message)}`;
    };
    if (!second) return { severity: "warn", message: `A kernel faulted once, ${account(first)}` };
    if (!faults.every((fault) => isKnownToPass(evidence, fault))) return undefined;
    const message = `A kernel that runs on other cards of this model faulted twice, in two processes. The second time was ${account(second)}`;
    return { severity: "fail", message };
  },
};
