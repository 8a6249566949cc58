import { counted } from "@burnwatch/contract";
import { claim, type Rule } from "./rule.ts";

export const fabricFault: Rule = {
  name: "FabricFault",
  kind: "fabric",
  item: "links",
  blame: "host",
  needs: [{ name: "fabric", anyOf: ["fabric"], isOptional: true }],
  summary: "has a fault in its NVSwitch fabric",
  when: {
    fail: "The card could not join the fabric, the driver calls the fabric unhealthy, or an NVSwitch logged a fatal SXid.",
    warn: "The fabric has less than its bandwidth or is recovering, or the card is still waiting to join it.",
  },
  advice:
    "Check that `nvidia-fabricmanager` runs, in the driver's version. Read its log, and `dmesg | grep SXid`. Then reset all cards and switches, or reboot the host.",
  pendingSeconds: 120,
  judge({ card, readings }) {
    const fatal = readings.growth("nvswitchErrors.fatal").count;
    // Only a wait that never ended counts. A card that is alone in a virtual machine has no fabric manager to wait for.
    const waited = readings.of("fabric.registering")?.lastAt;
    const isWaiting =
      waited !== undefined && waited === readings.of("fabric")?.lastAt && card.virtualization !== "passthrough";
    return claim({
      fail: [
        readings.ever("fabric.failed") && "It could not join the NVSwitch fabric.",
        readings.ever("fabric.unhealthy") && "The driver says that its NVSwitch fabric is unhealthy.",
        fatal > 0 && `The host's NVSwitches logged ${counted(fatal, "fatal error")} (SXid).`,
      ],
      warn: [
        readings.ever("fabric.degraded") && "Its NVSwitch fabric has less than its bandwidth, or is recovering.",
        isWaiting && "It is still waiting to join the NVSwitch fabric. Check that the fabric manager runs.",
      ],
    });
  },
  note({ readings }) {
    const { count } = readings.growth("nvswitchErrors.nonfatal");
    return count > 0 ? `The host's NVSwitches logged ${counted(count, "non-fatal error")} (SXid).` : undefined;
  },
};
