import { counted } from "@burnwatch/contract";
import { byKind } from "../wear.ts";
import { claim, type Rule } from "./rule.ts";

/** NVIDIA's limits, from DCGM and from its policy for returns. */
const nvidia = { pages: 63, uncorrectablePages: 15, uncorrectableRows: 512 };
/** Ours. Eight rows are all that one bank can replace, and one bad cell may be counted many times before it is. */
const worn = { uncorrectableRows: 8, rows: 64, lifetimeErrors: 100 };
const none = { total: 0, uncorrectable: 0 };

export const memoryWear: Rule = {
  name: "MemoryWear",
  kind: "worn",
  item: "memory",
  blame: "card",
  needs: [
    {
      name: "wear",
      anyOf: [
        "remappedRows.correctable",
        "remappedRows.uncorrectable",
        "retiredPages.correctable",
        "retiredPages.uncorrectable",
        "healthFlags.sram_threshold_exceeded",
        "healthFlags.unrepairable_memory",
      ],
      isOptional: true,
    },
  ],
  summary: "has worn memory",
  when: {
    fail: `The driver says that SRAM errors have passed their threshold, or that memory cannot be repaired. Or ${nvidia.pages} pages are retired, or ${nvidia.uncorrectableRows} rows were remapped for uncorrectable errors.`,
    warn: `${worn.rows} rows are remapped, or ${worn.uncorrectableRows} for uncorrectable errors. Or over ${nvidia.uncorrectablePages} pages are retired for such errors, or the card has had ${worn.lifetimeErrors} such errors in its life. Or a bank has no spare row left, or memory was replaced just now.`,
  },
  advice:
    "Return a card that fails, with the output of `nvidia-smi -q`. A card that warns still works, but do not buy it as sound. Run `burnwatch run --workload memtest=10m`, and return it if the counts grow.",
  judge({ readings }) {
    const [rows, pages] = [byKind(readings, "remappedRows") ?? none, byKind(readings, "retiredPages") ?? none];
    const errors = byKind(readings, "eccLifetimeErrors")?.uncorrectable ?? 0;
    const fullBanks = readings.of("banksBySpareRows.none")?.most ?? 0;
    // What an uncorrectable error replaces is the finding of another rule.
    const replaced =
      readings.growth("remappedRows.correctable").count + readings.growth("retiredPages.correctable").count;
    const ofRows = `It has ${counted(rows.total, "remapped row")}, ${rows.uncorrectable} of them for uncorrectable errors.`;
    const ofPages = `It has ${counted(pages.total, "retired page")}, ${pages.uncorrectable} of them for uncorrectable errors.`;
    const [lacksRows, lacksPages] = [rows.uncorrectable >= nvidia.uncorrectableRows, pages.total >= nvidia.pages];
    return claim({
      fail: [
        readings.ever("healthFlags.sram_threshold_exceeded") &&
          "Its SRAM has had more uncorrectable errors than NVIDIA allows.",
        readings.ever("healthFlags.unrepairable_memory") && "The driver says that its memory cannot be repaired.",
        lacksRows && `${ofRows} NVIDIA's limit is ${nvidia.uncorrectableRows}.`,
        lacksPages && `${ofPages} NVIDIA's limit is ${nvidia.pages} in all.`,
      ],
      warn: [
        !lacksRows && (rows.total >= worn.rows || rows.uncorrectable >= worn.uncorrectableRows) && ofRows,
        !lacksPages && pages.uncorrectable > nvidia.uncorrectablePages && ofPages,
        errors >= worn.lifetimeErrors && `It has had ${errors} uncorrectable errors in its life.`,
        fullBanks > 0 && `It has ${counted(fullBanks, "memory bank")} with no spare row left.`,
        replaced > 0 && `It replaced memory in ${counted(replaced, "place")} while it was watched.`,
      ],
    });
  },
};
