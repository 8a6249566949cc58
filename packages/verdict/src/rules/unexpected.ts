// A card falls short of what `--expect` states.
import { type ExpectationEntry, expectationsOf, expectationTable } from "../expectations.ts";
import { claim, type Rule } from "./rule.ts";

type Wording = Pick<Rule, "name" | "summary" | "advice"> & { what: string };

/** A file can be wrong too, so no shortfall is proof against the card. */
function ruleFor(entry: ExpectationEntry, { what, ...wording }: Wording): Rule {
  return {
    ...wording,
    kind: "unexpected",
    item: entry.item,
    blame: "host",
    when: { fail: `${what} that \`--expect\` states.` },
    pendingSeconds: 120,
    isSymptom: true,
    judge: (evidence) =>
      claim({
        fail: expectationsOf(evidence, [entry]).map(
          ({ expected, got, isMet }) => isMet === false && `Expected ${expected}, but got ${got}.`,
        ),
      }),
  };
}

export const unexpectedCard = ruleFor(expectationTable.card, {
  name: "UnexpectedCard",
  summary: "is not the card that is expected",
  what: "The model or the serial number is not one",
  advice: "Check the card's label against the order. If the card is the right one, correct the file.",
});

export const unexpectedClock = ruleFor(expectationTable.clocks, {
  name: "UnexpectedClock",
  summary: "cannot reach the expected clock",
  what: "The highest core or memory clock that the card may run at is under the one",
  advice: "Reset locked clocks with `nvidia-smi -rgc` and `-rmc`, and application clocks with `nvidia-smi -rac`.",
});

export const unexpectedRate: Rule = {
  ...ruleFor(expectationTable.rates, {
    name: "UnexpectedRate",
    summary: "is slower than expected",
    what: "A workload's rate over all of its time is under the one",
    advice: "Look at the card's other findings for a cause. If there is none, compare it with a card in another host.",
  }),
  blame: "unknown",
  standsUntil: "pass",
  isOfWork: true,
};

export const unexpectedEccMode = ruleFor(expectationTable.ecc, {
  name: "UnexpectedEccMode",
  summary: "does not have the expected ECC mode",
  what: "ECC is not in the mode",
  advice: "Set the mode with `nvidia-smi -e 1` or `-e 0`, and reset the card.",
});

export const unexpectedPowerLimit = ruleFor(expectationTable.powerLimit, {
  name: "UnexpectedPowerLimit",
  summary: "has a lower power limit than expected",
  what: "For 30 s, or for half of a shorter run, the power limit is under the one",
  advice: "Raise the limit with `nvidia-smi -pl`.",
});

export const unexpectedLink = ruleFor(expectationTable.links, {
  name: "UnexpectedLink",
  summary: "has less of a link than expected",
  what: "The PCIe generation or width under load, the number of NVLinks that are up, or the number or rate of the host's network ports is under the one",
  advice:
    "For PCIe, check the slot, any riser and the firmware's settings. For NVLink, check the bridge or the baseboard. For a port, check its cable and its switch.",
});

export const unexpectedAllReduce: Rule = {
  ...ruleFor(expectationTable.allReduce, {
    name: "UnexpectedAllReduce",
    summary: "has a slower all-reduce than expected",
    what: "The bus bandwidth of an all-reduce by NCCL, at its largest size or with the best partner node, is under the one",
    advice: "Look for a slow link in the run's report. Check that ACS is off and, with NVSwitch, the fabric manager.",
  }),
  standsUntil: "pass",
};

export const unexpectedVersion = ruleFor(expectationTable.versions, {
  name: "UnexpectedVersion",
  summary: "does not have the expected driver or VBIOS",
  what: "The version of the driver or of the VBIOS is not one",
  advice: "Install the expected version. After an upgrade that was meant, correct the file.",
});
