import { randomUUID } from "node:crypto";

/** The webview's page. It may load only the bundle at `assets`, whose origin is `source`, and images given as data. */
export function renderPage(assets: string, source: string): string {
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${source}`,
    `font-src ${source}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Crewboard</title>
    <link rel="stylesheet" href="${assets}/panel.css">
  </head>
  <body>
    <script nonce="${nonce}" src="${assets}/panel.js"></script>
  </body>
</html>`;
}
