// Signature Version 4, from the side that sends.
import { Sha256 } from "@smithy/core/checksum";
import { SignatureV4 } from "@smithy/signature-v4";
import type { Keys } from "../core/config.ts";

export interface Unsigned {
  method: string;
  path: string;
  query: URLSearchParams;
  /** With `host`. */
  headers: Record<string, string>;
  payloadHash: string;
}

/** Gives the request's headers with the signature among them. */
export async function signHeaders(
  request: Unsigned,
  credentials: Keys,
  region: string,
  service: string,
): Promise<Record<string, string>> {
  const { method, path, query, headers, payloadHash } = request;
  const signer = new SignatureV4({ credentials, region, service, sha256: Sha256, uriEscapePath: service !== "s3" });
  const signed = await signer.sign({
    method,
    protocol: "http:",
    hostname: headers.host ?? "",
    path,
    query: Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)])),
    headers: { ...headers, "x-amz-content-sha256": payloadHash },
  });
  return signed.headers;
}
