export { type Arithmetic, type Design, designOf, designs } from "./designs.ts";
export * from "./look-up.ts";
export * from "./measured.ts";
export type { Model, Product } from "./model.ts";
export { usualSources } from "./model.ts";
export { models } from "./models.ts";
export { otherVendors } from "./other-vendors.ts";
export { type SourceName, sources } from "./sources.ts";
