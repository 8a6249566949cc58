import type { Implementation } from "@burnwatch/contract";

/** Raise one when its kernels change speed, so that no card is held against rates from another revision. */
const revisions: Partial<Record<Implementation, string>> = { ptx: "1", wgsl: "1" };

/** What a work's rates are comparable within: the version of its library, or the revision of our own kernels. */
export const versionOf = (implementation: Implementation, libraryVersion: string | undefined) =>
  libraryVersion ?? revisions[implementation];
