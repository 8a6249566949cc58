import type { Work } from "@burnwatch/contract";

/**
 * The revision of a workload's own kernels, which is 1 until stated. Raise it when they change speed, so that no card
 * is compared with rates from another. Where tuning chooses, each family has one, under the first word of its name.
 */
export type Revisions = Partial<Record<"ptx" | "wgsl", number | Record<string, number>>>;

/** What a work's rates are comparable within: the version of its library, or the revision of its own kernel. */
export function versionOf(
  { revisions }: { revisions?: Revisions },
  {
    implementation,
    implementationVersion,
    kernel = "",
  }: Pick<Work, "implementation" | "implementationVersion" | "kernel">,
): string | undefined {
  if (implementationVersion || (implementation !== "ptx" && implementation !== "wgsl")) return implementationVersion;
  const stated = revisions?.[implementation];
  const [family = ""] = kernel.split(" ");
  return String((typeof stated === "object" ? stated[family] : stated) ?? 1);
}
