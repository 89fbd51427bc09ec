// Uploads from HTML forms. A form's fields have the names of PutObject's headers.
import type { PutObjectOutput } from "@aws-sdk/client-s3";
import { ANONYMOUS } from "../../../core/calls/call.ts";
import { perform } from "../../../core/calls/dispatcher.ts";
import type { Fields } from "../../../wire/document.ts";
import { loadModel, type OperationModel } from "../../../wire/model.ts";
import type { Reply } from "../../../wire/protocol.ts";
import { plainDocument, restXmlProtocol } from "../../../wire/rest-xml/reply.ts";
import { readHead, readPayload } from "../../../wire/rest-xml/request.ts";
import type { S3Context } from "../context.ts";
import { entityTooLarge, entityTooSmall } from "../errors.ts";
import { api } from "../manifest.ts";
import { encodedKey } from "../objects/event-shapes.ts";
import { readForm } from "./form-body.ts";
import { checkFormPolicy, requiredField, type SizeRange } from "./form-policy.ts";
import { performUnsigned } from "./public-access.ts";
import type { S3Request } from "./request.ts";

export async function serveForm(context: S3Context, request: S3Request): Promise<Reply> {
  const { exchange } = request;
  const { call } = exchange;
  const Bucket = request.labels.Bucket ?? "";
  await context.buckets.require({ Bucket }, call);
  const { fields, file } = await readForm(exchange);
  const Key = requiredField(fields, "key");
  // Only the form's own signature counts: one in the request's head is not verified here.
  call.principal = ANONYMOUS;
  const sizes = checkFormPolicy(context.core, exchange, fields.set("bucket", Bucket));

  const headers = { ...Object.fromEntries(fields), "x-amz-acl": fields.get("acl"), "x-amz-tagging": taggingOf(fields) };
  const input = readHead(operationNamed("PutObject"), {
    labels: { Bucket, Key },
    query: new URLSearchParams(),
    headers,
  });
  Object.assign(input, { Body: withinSizes(file, sizes), ContentLength: undefined });
  const run = (): Promise<unknown> => perform(context.core, api, "PostObject", input, call);
  // Only the fields describe the object, but where the request came from is still in its head.
  const { referer, "user-agent": agent } = exchange.headers;
  const asked = { ...request, headers: { ...headers, referer, "user-agent": agent } };
  const output = await (call.principal === ANONYMOUS
    ? performUnsigned(context, asked, "PostObject", input, run)
    : run());

  const reply = restXmlProtocol.reply(api, operationNamed("PutObject"), output as Fields, call.requestId);
  const Location = `${call.origin}${exchange.path.replace(/\/?$/, "/")}${encodedKey(Key)}`;
  return asFormAsks(reply, fields, { Location, Bucket, Key, ETag: (output as PutObjectOutput).ETag ?? "" });
}

function operationNamed(name: string): OperationModel {
  return loadModel(api.name).operations.get(name) as OperationModel;
}

/** A form has its tags as XML. */
function taggingOf(fields: ReadonlyMap<string, string>): string | undefined {
  const xml = fields.get("tagging");
  if (!xml) return undefined;
  const { Tagging } = readPayload(operationNamed("PutObjectTagging"), Buffer.from(xml));
  const { TagSet } = Tagging as { TagSet: { Key: string; Value: string }[] };
  return String(new URLSearchParams(TagSet.map(({ Key, Value }): [string, string] => [Key, Value])));
}

async function* withinSizes(file: AsyncIterable<Buffer>, [minBytes, maxBytes]: SizeRange): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const piece of file) {
    bytes += piece.length;
    if (bytes > maxBytes) throw entityTooLarge(bytes, maxBytes);
    yield piece;
  }
  if (bytes < minBytes) throw entityTooSmall({ ProposedSize: bytes, MinSizeAllowed: minBytes });
}

function asFormAsks(
  reply: Reply,
  fields: ReadonlyMap<string, string>,
  made: Record<"Location" | "Bucket" | "Key" | "ETag", string>,
): Reply {
  const redirect = fields.get("success_action_redirect") ?? fields.get("redirect") ?? "";
  if (/^https?:/.test(redirect) && URL.canParse(redirect)) {
    const url = new URL(redirect);
    const result = { bucket: made.Bucket, key: made.Key, etag: made.ETag };
    for (const [name, value] of Object.entries(result)) url.searchParams.append(name, value);
    return { ...reply, status: 303, headers: { ...reply.headers, location: url.href } };
  }
  const status = fields.get("success_action_status");
  const headers = { ...reply.headers, location: made.Location };
  if (status !== "201") return { ...reply, status: status === "200" ? 200 : 204, headers };
  return {
    status: 201,
    headers: { ...headers, "content-type": "application/xml" },
    body: plainDocument("PostResponse", made),
  };
}
