import { readFile, stat } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { rootCertificates } from "node:tls";
import { findRealPaths, listFolder } from "./paths";

/** Each names a file that replaces, or adds to, what a program trusts. */
export const CERTIFICATE_VARIABLES = [
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
  "NIX_SSL_CERT_FILE",
  "DENO_CERT",
];

const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const MAX_FILE_BYTES = 2 ** 22;

/** What the system and the user trust beyond Node's own roots, as PEM. Any of `paths` may be a file of certificates. */
export async function readExtraCertificates(env: Record<string, string>, paths: readonly string[]): Promise<string> {
  const folders = env.SSL_CERT_DIR?.split(delimiter) ?? [];
  const files = findRealPaths([
    ...SYSTEM_BUNDLES,
    ...CERTIFICATE_VARIABLES.flatMap((name) => env[name] ?? []),
    ...folders.flatMap((folder) => listFolder(folder).map(({ name }) => join(folder, name))),
    ...paths,
  ]);
  const texts = await Promise.all(files.map((path) => readIfSmall(path).catch(() => "")));
  const withoutSpaces = (pem: string): string => pem.replace(/\s/g, "");
  const found = new Map((texts.join("\n").match(CERTIFICATE) ?? []).map((pem) => [withoutSpaces(pem), pem]));
  // Node parses the extra ones every time that it starts.
  for (const pem of rootCertificates) found.delete(withoutSpaces(pem));
  return [...found.values()].map((pem) => `${pem}\n`).join("");
}

async function readIfSmall(path: string): Promise<string> {
  const stats = await stat(path);
  return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFile(path, "utf8") : "";
}
