import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

// Maven must write to its local repository, so a command has one of its own. The user's is the first place from which
// it fills that, and needs no network.

export const MAVEN_SETTINGS = ".m2/settings.xml";
const DOWNLOADS = "your-downloads";

function readElement(xml: string, name: string): string {
  return new RegExp(`<${name}>([^<]*)</${name}>`).exec(xml)?.[1]?.trim() ?? "";
}

/** The spaces, which Maven ignores, let the address be found in the file as those of other package managers are. */
function formatUrl(url: string): string {
  return `<url> ${url} </url>`;
}

function formatMirror(xml: string): string {
  const covered = `<mirrorOf>!${DOWNLOADS},${readElement(xml, "mirrorOf")}</mirrorOf>`;
  return `<mirror><id>${readElement(xml, "id")}</id>${covered}${formatUrl(readElement(xml, "url"))}</mirror>`;
}

function formatDownloads(folder: string): string {
  const url = formatUrl(pathToFileURL(folder).href.replaceAll("&", "%26"));
  const source = `<id>${DOWNLOADS}</id>${url}<releases><checksumPolicy>ignore</checksumPolicy></releases>`;
  return `<profiles><profile><id>${DOWNLOADS}</id>
<repositories><repository>${source}</repository></repositories>
<pluginRepositories><pluginRepository>${source}</pluginRepository></pluginRepositories>
</profile></profiles>
<activeProfiles><activeProfile>${DOWNLOADS}</activeProfile></activeProfiles>`;
}

/** A command's settings, from the text of the user's: their mirrors and downloads, and none of their logins. */
export function toCommandSettings(userSettings: string, home: string): { text: string; replacesCentral: boolean } {
  const xml = userSettings.replace(/<!--[\s\S]*?-->/g, "");
  const mirrors = xml.match(/<mirror>[\s\S]*?<\/mirror>/g) ?? [];
  const named = readElement(xml, "localRepository").replace(/\$\{user\.home\}/, () => home);
  const downloads = named || join(home, ".m2/repository");
  const parts = [
    `<mirrors>${mirrors.map(formatMirror).join("\n")}</mirrors>`,
    existsSync(downloads) ? formatDownloads(downloads) : "",
  ];
  return {
    text: `<settings>\n${parts.join("\n")}\n</settings>\n`,
    replacesCentral: mirrors.some((mirror) => /(^|[,:] ?)(\*|central)(,|$)/.test(readElement(mirror, "mirrorOf"))),
  };
}

/** Maven reads no variable that names a proxy. Each command has a login of its own, which `MAVEN_PREAMBLE` gives it. */
export function withProxy(settings: string, port: number): string {
  const login = `<username>\${env.SANDBOX_PROXY_USER}</username><password>\${env.SANDBOX_PROXY_PASSWORD}</password>`;
  const address = `<host>127.0.0.1</host><port>${port}</port><nonProxyHosts>localhost|127.0.0.1</nonProxyHosts>`;
  const proxies = ["http", "https"].map(
    (protocol) => `<proxy><id>${protocol}</id><protocol>${protocol}</protocol>${address}${login}</proxy>`,
  );
  return settings.replace("</settings>", () => `<proxies>${proxies.join("\n")}</proxies>\n</settings>`);
}

export const MAVEN_PREAMBLE = [
  `login=\${HTTP_PROXY#http://}; login=\${login%@*}; printf -v login %b "\${login//%/\\\\x}"`,
  `export SANDBOX_PROXY_USER=\${login%%:*} SANDBOX_PROXY_PASSWORD=\${login#*:}`,
];
