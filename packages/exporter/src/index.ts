export { type Health, health } from "./health.ts";
export { type Server, type ServerOptions, startServer } from "./server.ts";
export { ExporterState } from "./state.ts";
