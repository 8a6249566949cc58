import { createHash } from "node:crypto";
import { type Content, Html, html } from "./markup.ts";
import { style } from "./style.ts";

/** A page that loads nothing and runs no script but its own, which may ask only the page's own server. */
export function htmlDocument(title: string, body: Content, script?: string): string {
  const digest = script && createHash("sha256").update(script).digest("base64");
  const scripts = script ? `; script-src 'sha256-${digest}'; connect-src 'self'; form-action 'none'` : "";
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'${scripts}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${new Html(style)}</style>
</head>
<body>
${body}
${script && html`<script type="module">${new Html(script)}</script>`}
</body>
</html>
`.source;
}
