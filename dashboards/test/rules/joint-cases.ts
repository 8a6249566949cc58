// Work that cards do together, whose faults may belong to no card or to one end of a link.
import type { FiringCase } from "./firing-cases.ts";
import { card, cardLabels, endingAt, host, hostLabels, type Series, step, until, type Values, work } from "./series.ts";

const runFails = 'run_verdict{verdict="fail"}';
const cardFails = 'gpu_verdict{verdict="fail"}';
const degraded = 'gpu_finding{kind="link-degraded"}';
const ratioTo = (peer: number) => `gpu_peer_reference_ratio{peer_uuid="GPU-${peer}",peer_gpu="${peer}"}`;
const neighbour = (changes: Values) => card(changes, cardLabels(1));

const runFailed = {
  alert: "RunFailed",
  labels: hostLabels(),
  summary: "A run on node-0 failed, and no one card is at fault",
  description: "Work went wrong that cannot be put down to one card, or cards are missing.",
};
const slowLink = {
  alert: "LinkDegraded",
  labels: { ...cardLabels(), link: "Percent of like links' rate" },
  summary: "A link of GPU 0 (H100, GPU-0) on node-0 is degraded",
  description: "Percent of like links' rate: 40, which is less than it should have.",
};

export const firingJointCases: FiringCase[] = [
  {
    ...runFailed,
    when: "joint work errs in a run that lingers",
    series: [...host({ ...endingAt(10), [runFails]: step(0, 5, 1) }), ...card({ [cardFails]: 0 }), ...work()],
    overBy: 72,
  },
  {
    ...runFailed,
    when: "one scrape saw the failure before the process ended",
    series: host({ [runFails]: until(1, 1) }),
    overBy: 62,
  },
  {
    ...runFailed,
    when: "a daemon still publishes another card's old failure",
    series: [
      ...host({ run_start_timestamp_seconds: 0, [runFails]: 1 }),
      ...card({ [cardFails]: 1, gpu_run_end_timestamp_seconds: -7200 }),
    ],
  },
  {
    ...slowLink,
    when: "a card sends slowly, until its run is long over",
    series: [
      ...host(endingAt(10)),
      ...card({ [degraded]: 1, [ratioTo(1)]: 0.4, [ratioTo(2)]: 0.6 }),
      ...neighbour({ [degraded]: 0, [ratioTo(0)]: 0.5 }),
    ],
    overBy: 72,
  },
  {
    ...slowLink,
    when: "a card receives slowly, and the sender is not blamed",
    series: [...card({ [degraded]: 1, [ratioTo(1)]: 1 }), ...neighbour({ [degraded]: 0, [ratioTo(0)]: 0.4 })],
  },
];

export const quietJointCases: Record<string, Series[]> = {
  "a run that fails for a moment through one card": [
    ...host({ [runFails]: "0 1x3 0x90" }),
    ...card({ [cardFails]: "0 1x3 0x90" }),
  ],
  "links that differ a little": card({ [degraded]: 0, [ratioTo(1)]: 0.9 }),
};
