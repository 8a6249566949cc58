import { profiles, workloads } from "@burnwatch/runner";
import { type Cell, code, table } from "./markdown.ts";

const workloadRows = workloads.map(({ name, variants, description, unit, implementations }): Cell[] => [
  code(name),
  code(...variants.filter(Boolean)),
  description,
  unit,
  implementations.join(", "),
]);

const profileRows = Object.entries(profiles).map(([name, { durationSeconds, round }], index, all): Cell[] => {
  const first = all.findIndex(([, other]) => other.round === round);
  const steps = round.map(
    ({ work, seconds, standIn }) => `${code(work)} ${seconds} s${standIn ? ` (or else ${code(standIn)})` : ""}`,
  );
  return [
    code(name),
    durationSeconds === null ? "Until stopped" : `${durationSeconds / 60} min`,
    first < index ? `As in ${code(all[first]?.[0] ?? "")}` : steps.join(", "),
  ];
});

export const workloadSections = {
  workloads: table(["Workload", "Variants", "Load", "Unit", "Implementations, in the order tried"], workloadRows),
  profiles: table(["Profile", "Lasts", "The steps of one round"], profileRows),
};
