import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { join } from "node:path";
import { onTestFinished } from "vitest";

const API_KEY = "test-temporal-key";
const UNAUTHENTICATED = { ":status": 200, "content-type": "application/grpc", "grpc-status": "16" };

/** Puts TLS, client certificates and an API key in front of a server, which has none. It keeps all that it passes on. */
export async function startGateway(serverAddress, folder) {
  const [certificate, key] = ["certificate.pem", "key.pem"].map((name) => join(folder, name));
  const subject = "-subj /CN=temporal.test -addext subjectAltName=DNS:temporal.test -addext basicConstraints=CA:FALSE";
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 ${subject}`;
  execFileSync("openssl", [...request.split(" "), "-out", certificate, "-keyout", key], { stdio: "pipe" });
  const cert = readFileSync(certificate);
  const gateway = createSecureServer({ cert, key: readFileSync(key), ca: cert, requestCert: true });
  const upstream = connect(`http://${serverAddress}`).on("error", () => {});
  const passed = [];

  gateway.on("stream", (stream, headers) => {
    stream.on("error", () => {});
    if (headers.authorization !== `Bearer ${API_KEY}`) return stream.respond(UNAUTHENTICATED, { endStream: true });
    const onward = upstream.request({ ...headers, ":scheme": "http" }).on("error", () => stream.destroy());
    const trailers = {};
    stream.on("data", (bytes) => passed.push(bytes)).pipe(onward);
    stream.on("close", () => onward.close()).on("wantTrailers", () => stream.sendTrailers(trailers));
    onward.on("trailers", (given) => Object.assign(trailers, given));
    onward.on("response", (answer) => {
      if (stream.closed) return;
      const endStream = "grpc-status" in answer;
      stream.respond(answer, { endStream, waitForTrailers: !endStream });
      if (!endStream) onward.pipe(stream);
    });
  });
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    gateway.close();
    upstream.destroy();
  });
  return {
    address: `127.0.0.1:${gateway.address().port}`,
    seen: () => Buffer.concat(passed),
    env: {
      TEMPORAL_API_KEY: API_KEY,
      TEMPORAL_TLS_SERVER_NAME: "temporal.test",
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: certificate,
      TEMPORAL_TLS_CLIENT_CERT_PATH: certificate,
      TEMPORAL_TLS_CLIENT_KEY_PATH: key,
    },
  };
}
