import {
  type AlertStatus,
  boardOf,
  type CardVerdict,
  type FindingStatus,
  findingStatusOf,
  type HostVerdict,
  type Report,
  worstVerdict,
} from "@burnwatch/contract";
import { plainText } from "@burnwatch/report";
import { alertOf, missingGpus } from "@burnwatch/verdict";
import { isUp, type Present, present } from "./present.ts";
import { type ExporterState, isGpu, lacksDriver } from "./state.ts";

type Judged = Pick<HostVerdict, "verdict" | "findings">;

/** What is alerted on. A failure that has been cleared is left out, and one that may not page only warns. */
function judgedBy(status: AlertStatus | undefined): Judged {
  const raised = status?.alerts.filter(({ isRaised }) => isRaised) ?? [];
  const findings = status?.findings.filter((each) => raised.some(({ name }) => name === alertOf(each))) ?? [];
  const pages = raised.some(({ severity }) => severity === "page");
  return { verdict: pages ? "fail" : findings.length > 0 ? "warn" : "pass", findings };
}

/** The worst verdict, and each rule's finding as the first of the parts gives it. */
function joined(...parts: (Judged | undefined)[]): Judged {
  const given = parts.filter((part) => part !== undefined);
  const all = given.flatMap(({ findings }) => findings);
  const isAlike = (one: FindingStatus) => (other: FindingStatus) =>
    alertOf(one) === alertOf(other) && one.severity === other.severity;
  return {
    verdict: worstVerdict(given.map(({ verdict }) => verdict)),
    findings: all.filter((each) => all.find(isAlike(each)) === each),
  };
}

function missingCards(state: ExporterState, { cards, sources, gpusExpected = 0 }: Present): Judged | undefined {
  if (!state.sensors || lacksDriver(state)) return undefined;
  const found = new Set(cards.filter(({ card }) => isGpu(card)).map(({ card }) => boardOf(card))).size;
  const findings = missingGpus(found, gpusExpected, sources).map(findingStatusOf);
  return findings.length > 0 ? { verdict: "fail", findings } : undefined;
}

const ofReport = (judged: Pick<Report, "verdict" | "findings"> | undefined): Judged => ({
  verdict: judged?.verdict ?? "untested",
  findings: judged?.findings.map(findingStatusOf) ?? [],
});
const untested: Judged = { verdict: "untested", findings: [] };

/** What stands against each card now: from this process's run, the sensors, and the host's other runs and probes. */
export function hostVerdict(state: ExporterState): HostVerdict {
  const host = present(state);
  const statuses = state.watch?.alerts() ?? [];
  const { run } = state;
  const alertedOn = (uuid?: string) => judgedBy(statuses.find(({ card }) => card?.uuid === uuid));
  // A failure still stands on a card that has gone.
  const gone = statuses.flatMap(({ card }) =>
    card && !host.cards.some((each) => each.card.uuid === card.uuid) && alertedOn(card.uuid).verdict === "fail"
      ? { card, state: "lost" as const, readings: {} }
      : [],
  );
  const cards = [...host.cards, ...gone].map((each): CardVerdict => {
    const { gpu, uuid, model, pci, serial } = each.card;
    const isPlanned = run?.header.plan.cards.some((card) => card.uuid === uuid);
    const inRun = isPlanned ? ofReport(run?.report?.cards.find((card) => card.uuid === uuid)) : undefined;
    const unread = isUp(each) && !lacksDriver(state) ? undefined : untested;
    return { gpu, uuid, model, pci, serial, ...joined(inRun ?? unread, alertedOn(uuid)) };
  });
  const ofHost = joined(run ? ofReport(run.report) : missingCards(state, host), alertedOn());
  const verdicts = cards.length > 0 ? cards.map(({ verdict }) => verdict) : [untested.verdict];
  return { ...ofHost, verdict: worstVerdict([ofHost.verdict, ...verdicts]), cards };
}

/** The verdict and the findings behind it, for a shell script. */
export function verdictLine(host: HostVerdict): string {
  const cards = host.cards.map((card) => ({ ...card, name: `GPU ${card.gpu} (${card.serial ?? card.uuid}) ` }));
  const reasons = [{ ...host, name: "" }, ...cards]
    .filter(({ verdict }) => verdict === host.verdict)
    .flatMap(({ name, findings }) => findings.map(({ kind, message = "" }) => `${name}${kind}: ${message}`));
  return plainText([host.verdict, reasons.join(" ")].filter(Boolean).join(": "));
}
