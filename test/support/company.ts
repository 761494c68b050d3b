// A company's network on loopback: a certificate authority of its own, and a proxy that alone knows its hosts' names.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

const joinSockets = (one, other) => pipeline(one, other, one, () => {});

/** `hosts` gives, for each name under company.test, the address of the plain HTTP server that stands behind it. */
export async function startCompany(folder, hosts, { login = "me:secret" } = {}) {
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=company".split(" ");
  const names = ["-addext", "subjectAltName=DNS:*.company.test"];
  execFileSync("openssl", [...flags, ...names, "-keyout", key, "-out", cert], { stdio: "pipe" });
  const secure = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => {
    const { port } = new URL(hosts[socket.servername.split(".")[0]]);
    joinSockets(socket, connect(port, "127.0.0.1"));
  });
  const securePort = await listen(secure);
  const tunnels = [];
  const proxy = createServer().on("connect", ({ url, headers }, client) => {
    client.on("error", () => {});
    if (headers["proxy-authorization"] !== `Basic ${btoa(login)}`) return client.end("HTTP/1.1 407 Log in\r\n\r\n");
    tunnels.push(url);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    joinSockets(client, connect(securePort, "127.0.0.1"));
  });
  const host = `127.0.0.1:${await listen(proxy)}`;
  return { cert, tunnels, host, proxy: `http://${login}@${host}` };
}
