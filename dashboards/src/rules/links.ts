import { cardMetrics, defaultThresholds, linkMetrics, runMetrics, workloadMetrics } from "@burnwatch/contract";
import { card, count, label, sameCard, sameHost, type Time, type Topic, windowSeconds } from "./alert.ts";
import { unlessExpired } from "./runs.ts";

const { info, utilization, nvlinkUp } = cardMetrics;
const { pcieGeneration, pcieMaxGeneration, pcieSlotGeneration, pcieLanes, pcieMaxLanes, pcieSlotLanes } = cardMetrics;

const needsLink = "burnwatch:gpu_needs_link:ratio";
const nvlinksUp = "burnwatch:gpu_nvlinks_up:sum";

const named = (link: string, shortfall: string) => `label_replace(${shortfall}, "link", "${link}", "", "")`;

const { slowLinkRatio = 1 } = defaultThresholds;
const linkRatio = linkMetrics.referenceRatio.name;
const linksBothWays = `${linkRatio} or label_replace(${linkRatio}, "uuid", "$1", "peer_uuid", "(.+)")`;

/** The percentage of a card's slowest link. The finding says which of the two ends the run blames. */
const slowCopies = `
  (sum without (kind) (${runMetrics.finding.name}{kind="link-degraded"}) == 1)
  * on (${sameCard}) group_left ()
  (min by (${sameCard}) (${linksBothWays}) < ${1 - slowLinkRatio}) * 100
  ${unlessExpired}`;

export function links(time: Time): Topic {
  const window = time(windowSeconds);
  // A link slows down whenever it may, so only its best counts, and only against what card and slot both allow.
  const pcieShortfall = (current: { name: string }, max: { name: string }, slot: { name: string }) => `
    (max_over_time(${current.name}[${window}]) < ${max.name}) < ${slot.name}
    and on (${sameCard}) ${needsLink}`;
  const peers = `${sameHost}, model`;
  // Bridges join cards in pairs, so a card may rightly have none: the odd one out, or one of several.
  const nvlinkShortfall = `
    ${nvlinksUp} < on (${peers}) group_left () floor(quantile by (${peers}) (0.5, ${nvlinksUp}))
    unless (${nvlinksUp} == 0 and on (${peers}) (
      count by (${peers}) (${nvlinksUp}) % 2 == 1 or count by (${peers}) (${nvlinksUp} == 0) > 1
    ))`;
  return {
    name: "links",
    records: [
      {
        record: needsLink,
        // NVIDIA holds the link up under any full load. Other vendors lower it while it carries little.
        expr: `
          max by (${sameCard}) (
            avg_over_time(${utilization.name}{domain="core"}[${window}]) > 0.5
            and on (${sameCard}) ${info.name}{vendor="nvidia"}
            or avg_over_time(${workloadMetrics.running.name}{workload="pcie"}[${window}]) > 0
          )`,
      },
      { record: nvlinksUp, expr: `sum without (link) (${nvlinkUp.name})` },
    ],
    alerts: [
      {
        name: "LinkDegraded",
        severity: "ticket",
        holdSeconds: 180,
        expr: [
          named("PCIe generation", pcieShortfall(pcieGeneration, pcieMaxGeneration, pcieSlotGeneration)),
          named("PCIe lanes", pcieShortfall(pcieLanes, pcieMaxLanes, pcieSlotLanes)),
          named("NVLinks up", nvlinkShortfall),
          named("Percent of like links' rate", slowCopies),
        ].join("\nor "),
        summary: `A link of ${card} is degraded`,
        description: `${label("link")}: ${count}, which is less than it should have.`,
      },
    ],
  };
}
