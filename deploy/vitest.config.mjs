export { withFakeCuda as default } from "../vitest.base.mjs";
