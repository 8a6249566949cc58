// Grafana's modules expect this library's default export to be the component.
export { Scrollbars as default } from "./node_modules/react-custom-scrollbars-2/lib/index.js";
