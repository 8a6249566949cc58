export { open } from "./open.ts";
export { survey } from "./survey.ts";
