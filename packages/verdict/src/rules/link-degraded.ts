import { counted, inSeconds, linkWorkload, median, nodesWorkload } from "@burnwatch/contract";
import type { Evidence, Subject } from "../evidence.ts";
import { boardModelOf, nvlinksUp, pcieOf } from "../links.ts";
import { slowLink } from "../multi-gpu/slow-links.ts";
import { claim, type Rule } from "./rule.ts";

/** From Ampere on, every baseboard connects all of a card's NVLinks. Older ones join the cards in a mesh. */
const fullyWiredArchitecture = 80;

/** The time below what card and slot both allow. A x16 card in a x8 slot has none. */
function below(subject: Subject, path: "pcieGeneration" | "pcieWidth") {
  const { current, allowed = 0 } = pcieOf(subject, path);
  return { allowed, least: current?.least, seconds: current?.secondsWhere((each) => each < allowed) ?? 0 };
}

function pcie(evidence: Evidence): string | false {
  const [generation, width] = [below(evidence, "pcieGeneration"), below(evidence, "pcieWidth")];
  const seconds = Math.max(generation.seconds, width.seconds);
  const parts = [
    generation.seconds > 0 && `generation ${generation.least} where card and slot allow ${generation.allowed}`,
    width.seconds > 0 && `x${width.least} where card and slot allow x${width.allowed}`,
  ].filter(Boolean);
  return (
    seconds >= evidence.thresholds.linkSeconds &&
    `For ${inSeconds(seconds)} under load, its PCIe link ran at ${parts.join(" and at ")}. Reseat the card and any riser.`
  );
}

/** MIG turns a card's links off. */
const wholeCardLinks = (subject: Subject) => (subject.readings.ever("migEnabled") ? undefined : nvlinksUp(subject));

/** Why the card should have more links up than it has. Completes "It has 2 NVLinks up, where ...". */
function whyMoreLinks({ card, readings, peers }: Evidence, own: number): string | false {
  const model = boardModelOf(card);
  const theirs = peers.flatMap((peer) => wholeCardLinks(peer) ?? []);
  const onBaseboard = model?.form === "sxm" || model?.form === "superchip";
  const isMesh = onBaseboard && model.architecture < fullyWiredArchitecture;
  const usual = onBaseboard ? Math.max(0, ...theirs) : Math.floor(median(theirs) ?? 0);
  // Bridges join cards in pairs, so the odd one out of three or five rightly has none.
  const mayLackBridge = !onBaseboard && own === 0 && (theirs.length % 2 === 0 || theirs.includes(0));
  // A virtual machine that has a part of a mesh has more links on some cards than on others.
  const mayBeCut = isMesh && own > 0 && card.virtualization === "passthrough";
  if (own < usual && !mayLackBridge && !mayBeCut) return `its peers have ${usual}`;
  const earlier = readings.of("nvlinks.up")?.most ?? 0;
  if (own < earlier) return `it had ${earlier} before`;
  // A virtual machine gets only the links between its own cards. One module, or a few old ones, may sit in adapters.
  const hasBaseboard = peers.length >= (isMesh ? 3 : 1);
  const isWholeHost = card.virtualization === "none" && hasBaseboard && theirs.length === peers.length;
  if (model?.form !== "sxm" || !model.nvlinks || !isWholeHost) return false;
  const wired = isMesh ? 0 : (readings.of("nvlinks")?.last ?? 0);
  return (own === 0 || own < Math.min(wired, model.nvlinks)) && `this model has ${model.nvlinks}`;
}

function nvlinks(evidence: Evidence): string | false {
  const own = wholeCardLinks(evidence);
  const why = own !== undefined && whyMoreLinks(evidence, own);
  return why && `It has ${counted(own ?? 0, "NVLink")} up, where ${why}. Check the bridge or the baseboard.`;
}

export const linkDegraded: Rule = {
  name: "LinkDegraded",
  kind: "link-degraded",
  item: "links",
  blame: "host",
  mayFollowCard: true,
  needs: [
    { name: "PCIe width", anyOf: ["pcieWidth.current"] },
    { name: "PCIe generation", anyOf: ["pcieGeneration.current"] },
    { name: "NVLink", anyOf: ["nvlinks.up"], isOptional: true },
  ],
  summary: "has a degraded link",
  when: {
    warn: "For 5 s under load, PCIe was below what both card and slot allow. Or the card has fewer NVLinks up than its peers or than before, or the SXM cards of a host on bare metal lack theirs. Or its copies to another card are slow, or its node's all-reduce with every other node. In `compare`, its host's copies or all-reduce are slow beside those of other hosts.",
  },
  advice:
    "For PCIe, reseat the card and any riser, and check the slot's settings in the firmware. For NVLink, check the bridge or the baseboard. For slow copies, the run's report shows the other end.",
  pendingSeconds: 180,
  judge(evidence) {
    const { nodes, slowBesideHosts = [] } = evidence;
    const slow = [
      { work: linkWorkload, message: slowLink(evidence) },
      { work: nodesWorkload, message: nodes?.slowness },
      ...slowBesideHosts.filter(({ work }) => work !== nodesWorkload || !nodes?.slowness),
    ].filter(({ message }) => message);
    const found = claim({ warn: [pcie(evidence), nvlinks(evidence), ...slow.map(({ message }) => message)] });
    return found && slow.length > 0 ? { ...found, jobs: [...new Set(slow.map(({ work }) => work))] } : found;
  },
};
