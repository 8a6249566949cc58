import { type Blame, referenceKinds, workName } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import type { Claim } from "../rules/rule.ts";
import { type Diagnosis, diagnose, hasLowerPowerLimit, isThrottledBy } from "./diagnose.ts";
import { doubtAbout, explain } from "./explain.ts";
import { slowSpell, underUsual } from "./usual.ts";

const byTrust = [...referenceKinds, "usual"];
/** A loss of work per cycle also lowers the rate by which the clock is judged. */
const rankOf = ({ kind, factor }: Diagnosis): number =>
  factor === "true-clock" ? -1 : byTrust.indexOf(kind) + (factor === "clock" ? 1.5 : 0);

const hasOtherDriver = ({ own, reference }: Diagnosis): boolean =>
  reference.driver !== undefined && own.driver !== undefined && reference.driver !== own.driver;

/** A card is not blamed on evidence that something else could well explain. */
function tempered(evidence: Evidence, diagnosis: Diagnosis): Diagnosis[] {
  const { own, kind, cause, reference } = diagnosis;
  // An overclock need not show in the highest clock that the driver names, and then only more runs can tell.
  const mayBeOverclock =
    kind === "history" &&
    (cause === "clock-setting" || cause === "power-limit") &&
    !hasLowerPowerLimit(own, reference) &&
    !isThrottledBy(diagnosis.pace, "brake");
  if (mayBeOverclock && reference.count === 1) return [];
  const mayBeCompiler = own.implementation === "wgsl" && (kind === "fleet" || hasOtherDriver(diagnosis));
  const isDoubtful = mayBeOverclock || mayBeCompiler || doubtAbout(evidence, diagnosis);
  return [isDoubtful ? { ...diagnosis, severity: "warn" } : diagnosis];
}

function gravestFirst(first: Diagnosis, second: Diagnosis): number {
  const fails = ({ severity }: Diagnosis) => Number(severity === "fail");
  return fails(second) - fails(first) || rankOf(first) - rankOf(second) || second.loss.rateRatio - first.loss.rateRatio;
}

function blameFor({ cause, own, reference, pace }: Diagnosis, peersAreAsSlow: boolean): Blame {
  // With its full limit and no brake, it is the chip that is hungry.
  const isStarved = cause === "power-limit" && (hasLowerPowerLimit(own, reference) || isThrottledBy(pace, "brake"));
  if (cause === "heat" || cause === "clock-setting" || isStarved || peersAreAsSlow) return "host";
  return cause === "unknown" ? "unknown" : "card-or-slot";
}

function underReferences({ comparisons, thresholds }: Evidence): Diagnosis[] {
  const contrasts = comparisons.flatMap(({ own, result, step, references, targets }) => [
    ...[...references].flatMap(([kind, reference]) =>
      own ? { result, own, pace: step.overall, kind, reference } : [],
    ),
    ...targets,
  ]);
  return contrasts.flatMap((contrast) => diagnose(contrast, thresholds) ?? []);
}

function claimOf(evidence: Evidence): Claim | undefined {
  const all = [...underReferences(evidence), ...underUsual(evidence)]
    .flatMap((diagnosis) => tempered(evidence, diagnosis))
    .sort(gravestFirst);
  const [worst] = all;
  // A spell also says when it began.
  const spell = (!worst || (worst.kind === "usual" && worst.severity === "warn")) && slowSpell(evidence);
  if (spell || !worst) return spell || undefined;

  const { severity, cause, loss, kind, result, reference } = worst;
  const hasPeers = evidence.comparisons.some((each) => each.result === result && each.references.has("peers"));
  const isUnderPeers = all.some((each) => each.result === result && each.kind === "peers");
  // The catalogue's margins are finer than those between peers, so a small loss says nothing of them.
  const peersAreAsSlow =
    hasPeers &&
    !isUnderPeers &&
    kind !== "unthrottled" &&
    kind !== "usual" &&
    loss.rateRatio >= evidence.thresholds.slowWarnRatio;
  const doubts = [
    peersAreAsSlow && "Its peers are about as slow, so look first at what they share: host, driver and cooling.",
    hasOtherDriver(worst) && `That reference had driver ${reference.driver}.`,
    doubtAbout(evidence, worst),
  ].filter((doubt) => doubt !== false);
  const others = [...new Set(all.map((each) => workName(each.loss)))].slice(1);
  const also = others.length > 0 ? ` It is also slow on ${others.join(", ")}.` : "";
  const message = explain(evidence.card, worst, doubts) + also;
  return { severity, cause, loss, message, blame: blameFor(worst, peersAreAsSlow) };
}

/** A card's gravest loss of speed, if it is one against these references. A card is called slow only once. */
export function slowAgainst(evidence: Evidence, ...references: Diagnosis["kind"][]): Claim | undefined {
  const claim = claimOf(evidence);
  return claim?.loss && references.includes(claim.loss.reference) ? claim : undefined;
}
