import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import type { Payload, PayloadCodec } from "@temporalio/common";
import { decodeMessage, encodeMessage } from "./protocol";

const ENCODING = "binary/encrypted";
const SALT_BYTES = 32;
const TAG_BYTES = 16;
/** Each payload has a key of its own, so one nonce serves them all. */
const NONCE = Buffer.alloc(12);

export const WRONG_KEY = "The client and the worker do not have the same CREWBOARD_TEMPORAL_KEY.";

const isEncrypted = ({ metadata }: Payload): boolean => Buffer.from(metadata?.encoding ?? []).toString() === ENCODING;

/** AES-256-GCM. With a key, a payload that was not made with it is refused, so the server cannot forge a command. */
export function createCodec(sharedKey: string | undefined): PayloadCodec {
  function deriveKey(secret: string, salt: Uint8Array): Buffer {
    return Buffer.from(hkdfSync("sha256", secret, salt, "crewboard payload", 32));
  }

  function encrypt(payload: Payload): Payload {
    if (!sharedKey) return payload;
    const salt = randomBytes(SALT_BYTES);
    const cipher = createCipheriv("aes-256-gcm", deriveKey(sharedKey, salt), NONCE);
    const body = [cipher.update(encodeMessage({ metadata: payload.metadata, data: payload.data })), cipher.final()];
    return { metadata: { encoding: Buffer.from(ENCODING) }, data: Buffer.concat([salt, cipher.getAuthTag(), ...body]) };
  }

  function decrypt(payload: Payload): Payload {
    if (!sharedKey && !isEncrypted(payload)) return payload;
    if (!sharedKey || !isEncrypted(payload) || !payload.data) throw new Error(WRONG_KEY);
    const { data } = payload;
    try {
      const key = deriveKey(sharedKey, data.subarray(0, SALT_BYTES));
      const decipher = createDecipheriv("aes-256-gcm", key, NONCE, { authTagLength: TAG_BYTES });
      decipher.setAuthTag(data.subarray(SALT_BYTES, SALT_BYTES + TAG_BYTES));
      const body = [decipher.update(data.subarray(SALT_BYTES + TAG_BYTES)), decipher.final()];
      return decodeMessage(Buffer.concat(body)) as Payload;
    } catch {
      throw new Error(WRONG_KEY);
    }
  }

  return {
    encode: async (payloads) => payloads.map(encrypt),
    decode: async (payloads) => payloads.map(decrypt),
  };
}
