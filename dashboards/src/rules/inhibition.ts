import { alertName } from "./alert.ts";

interface Inhibition {
  causes: string[];
  symptoms: string[];
  /** A cause silences the symptoms of its own card, or of its whole host. */
  on: "card" | "host";
}

const slow = ["SlowAgainstFleet", "SlowAgainstPast"];
const failed = "BurnInFailed";

export const inhibitions: Inhibition[] = [
  { causes: ["ThermalThrottling"], symptoms: [...slow, "NearTemperatureLimit", failed], on: "card" },
  { causes: ["PowerBrake"], symptoms: [...slow, failed], on: "card" },
  { causes: ["SlowAgainstFleet"], symptoms: ["SlowAgainstPast", failed], on: "card" },
  { causes: ["UncorrectableEcc", "RemapFailed"], symptoms: ["RemapPending", failed], on: "card" },
  { causes: ["WrongResults", "CriticalXid"], symptoms: [failed], on: "card" },
  { causes: ["CardLost"], symptoms: [...slow, "LinkDegraded", "BurnInStalled", failed, "ProbeFailed"], on: "card" },
  { causes: ["CardLost", "SensorsStale"], symptoms: ["CardMissing"], on: "host" },
];

const anyOf = (names: string[]) => [`alertname =~ "${names.map(alertName).join("|")}"`];

/** A whole configuration for Alertmanager, whose two receivers send nothing until the user fills them in. */
export const alertmanagerConfig = {
  route: {
    receiver: "ticket",
    group_by: ["alertname", "instance"],
    routes: [{ matchers: ['severity = "page"'], receiver: "page" }],
  },
  receivers: [{ name: "page" }, { name: "ticket" }],
  inhibit_rules: inhibitions.map(({ causes, symptoms, on }) => ({
    source_matchers: anyOf(causes),
    target_matchers: anyOf(symptoms),
    equal: on === "card" ? ["instance", "uuid"] : ["instance"],
  })),
};
