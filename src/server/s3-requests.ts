// Which requests are S3's. It alone has addresses that need no signature, and names resources in the host.
import { isIP } from "node:net";
import type { Config } from "../core/config.ts";
import type { Core } from "../core/service.ts";
import type { S3Visit } from "../wire/protocol.ts";
import { restXmlProtocol } from "../wire/rest-xml/reply.ts";
import type { Exchange } from "./exchange.ts";

const BUCKET_PATH = /^\/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](?:\/|$)/;
const AWS_NAME = /(?:^|\.)(s3(?:[.-][a-z0-9-]+){0,2}\.amazonaws\.com)$/;

/** A host name as a bucket and the server's own name after it, if it has that form. */
export function splitBucketHost(name: string, config: Config): { bucket: string; serverName: string } | undefined {
  if (isIP(name)) return undefined;
  const publicName = config.publicUrl && new URL(config.publicUrl).hostname;
  const [serverName] = ["localhost", "s3.localhost", ...config.allowedHosts, publicName, AWS_NAME.exec(name)?.[1]]
    .filter((own): own is string => `.${name}`.endsWith(`.${own}`))
    .sort((a, b) => b.length - a.length);
  if (!serverName || serverName === name) return undefined;
  return { bucket: name.slice(0, -serverName.length - 1), serverName };
}

/** With either version of AWS's signatures. Only S3 still takes the old one, which boto3 puts in presigned URLs. */
export function isSignedForS3({ scope, headers, query }: Exchange): boolean {
  if (scope) return scope.signingName === "s3";
  return headers.authorization?.startsWith("AWS ") || (query.includes("AWSAccessKeyId=") && !query.includes("Action="));
}

/** An unsigned request is for a bucket when its path could begin with one, and no other protocol would take it. */
export function isUnsignedBucketPath({ registry }: Core, { scope, method, path, query, headers }: Exchange): boolean {
  if (scope || !BUCKET_PATH.test(path) || headers["x-amz-target"] || headers["smithy-protocol"]) return false;
  const isPostedQuery = method === "POST" && !query && !headers["content-type"]?.startsWith("multipart/");
  return !isPostedQuery && !query.includes("Action=") && !registry.apis.some((api) => api.paths?.test(path));
}

/** `admit` throws if the caller may not be here at all. */
export async function serveS3Request(core: Core, exchange: Exchange, admit: () => S3Visit): Promise<void> {
  const { call, request } = exchange;
  call.protocol = "rest-xml";
  try {
    const visit = admit();
    const reply = await (await core.registry.port("s3")).serve(exchange, visit);
    await exchange.send(reply);
  } catch (error) {
    const refusal = exchange.refusalFor(error);
    if (refusal) exchange.send(restXmlProtocol.refuse(undefined, refusal, call.requestId));
  } finally {
    // A client that is still sending would not see the reply.
    request.resume();
    exchange.finish();
  }
}
