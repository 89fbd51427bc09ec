import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type * as Sdk from "@aws-sdk/client-s3";
import type { Call, Input } from "../../../core/calls/call.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { ErrorWithHeaders } from "../../../wire/rest-xml/errors.ts";
import { expirationHeader } from "../configuration/lifecycle.ts";
import type { S3Context, Serves } from "../context.ts";
import { invalidArgument, invalidRequest, preconditionFailed, s3Error } from "../errors.ts";
import { checksumMembers } from "../objects/checksums.ts";
import { failedCondition } from "../objects/conditions.ts";
import { quoted, shownVersionId } from "../objects/details.ts";
import { encryptionMembers, requireCustomerKey } from "../objects/encryption.ts";
import { checkReadable, isRestored, lookUp } from "../objects/look-up.ts";
import type { Bucket } from "../store/buckets.ts";
import type { Piece } from "../store/contents.ts";
import { checkPartNumber } from "../store/uploads.ts";
import { STATE, type StoredObject } from "../store/versions.ts";

type GetInput = Input<Sdk.GetObjectRequest>;

const OVERRIDES = ["CacheControl", "ContentDisposition", "ContentEncoding", "ContentLanguage", "ContentType"] as const;
const ATTRIBUTES = ["ETag", "Checksum", "ObjectParts", "StorageClass", "ObjectSize"];

/** The bytes that a read asks for, where those are not simply the whole object. */
interface Span {
  start: number;
  end: number;
  part?: Piece | undefined;
}

export async function getObject(context: S3Context, input: GetInput, call: Call): Promise<object> {
  const { bucket, object } = await lookUp(context, input, call);
  const nowMs = context.core.clock.nowMs();
  checkReadable(object, nowMs);
  const { head, span } = describe(bucket, object, input, nowMs);
  const body = context.contents.read(object.content, span?.start ?? 0, span?.end ?? object.size, call.tx);
  return { ...head, Body: call.protocol === "internal" ? asSdkStream(body) : body };
}

export const headObject: Serves<"HeadObject"> = async (context, input, call) => {
  const { bucket, object } = await lookUp(context, input, call, "HEAD");
  return describe(bucket, object, input, context.core.clock.nowMs()).head;
};

export const getObjectAttributes: Serves<"GetObjectAttributes"> = async (context, input, call) => {
  const { bucket, object } = await lookUp(context, input, call);
  const { checksum, storageClass = "STANDARD", encryption } = object.details;
  requireCustomerKey(encryption, input);
  const unknown = input.ObjectAttributes.find((name) => !ATTRIBUTES.includes(name));
  if (unknown !== undefined)
    throw invalidArgument("Invalid attribute name specified.", "x-amz-object-attributes", unknown);
  const attributes = {
    ETag: object.etag,
    // Here a composite checksum comes without its count of parts.
    Checksum: checksum && checksumMembers({ ...checksum, value: checksum.value.replace(/-\d+$/, "") }),
    ObjectParts: partsPage(object, input),
    StorageClass: storageClass,
    ObjectSize: object.size,
  };
  return {
    LastModified: new Date(object.modifiedMs),
    VersionId: shownVersionId(bucket, object),
    ...Object.fromEntries(input.ObjectAttributes.map((name) => [name, attributes[name]])),
  };
};

function describe(
  bucket: Bucket,
  object: StoredObject,
  input: GetInput,
  nowMs: number,
): { head: object; span: Span | undefined } {
  const { size, details } = object;
  requireCustomerKey(details.encryption, input);
  checkConditions(object, input, nowMs);
  const span = input.PartNumber === undefined ? spanOfRange(input.Range, size) : spanOfPart(object, input);
  const { start, end, part } = span ?? { start: 0, end: size };
  const whole = end - start === size ? details.checksum : undefined;
  const checksum =
    part?.checksum && details.checksum?.type === "COMPOSITE" ? { ...details.checksum, value: part.checksum } : whole;
  const restoredUntil = new Date(details.restoredUntilMs ?? 0);
  const head = {
    Metadata: {},
    ...details.headers,
    ...overridesOf(input),
    ...encryptionMembers(details.encryption),
    ...(input.ChecksumMode?.toUpperCase() === "ENABLED" && checksumMembers(checksum)),
    AcceptRanges: "bytes",
    ContentLength: end - start,
    ContentRange: span && size > 0 ? `bytes ${start}-${end - 1}/${size}` : undefined,
    ETag: quoted(object.etag),
    Expiration: object.state === STATE.current && !input.VersionId ? expirationHeader(bucket, object) : undefined,
    Expires: input.ResponseExpires ?? (details.expiresMs === undefined ? undefined : new Date(details.expiresMs)),
    LastModified: new Date(object.modifiedMs),
    PartsCount: part && object.content.pieces?.length,
    Restore: isRestored(object, nowMs)
      ? `ongoing-request="false", expiry-date="${restoredUntil.toUTCString()}"`
      : undefined,
    StorageClass: details.storageClass,
    TagCount: details.tags?.length || undefined,
    VersionId: shownVersionId(bucket, object),
  };
  return { head, span };
}

function checkConditions(object: StoredObject, input: GetInput, nowMs: number): void {
  const failed = failedCondition(input, object, nowMs);
  if (!failed) return;
  if (failed === "If-Match" || failed === "If-Unmodified-Since") throw preconditionFailed(failed);
  const headers = { etag: quoted(object.etag), "last-modified": new Date(object.modifiedMs).toUTCString() };
  throw new ErrorWithHeaders("NotModified", "Not Modified", { status: 304 }, headers);
}

function overridesOf(input: GetInput): Record<string, string> {
  const overrides: Record<string, string> = {};
  for (const name of OVERRIDES) {
    const value = input[`Response${name}`];
    if (value === undefined) continue;
    if (/[^\t\x20-\xff]/.test(value)) {
      const parameter = `response${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
      throw invalidArgument("Header value cannot be represented using ISO-8859-1.", parameter, value);
    }
    overrides[name] = value;
  }
  return overrides;
}

/** S3 ignores a range that it cannot read, and a list of ranges. */
function spanOfRange(range: string | undefined, size: number): Span | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(range ?? "") ?? [];
  if (!(first || last) || (first && last && Number(first) > Number(last))) return undefined;
  const start = first ? Number(first) : Math.max(size - Number(last), 0);
  if (start < size) return { start, end: first && last ? Math.min(Number(last) + 1, size) : size };
  const fields = { RangeRequested: range, ActualObjectSize: size };
  throw s3Error(416, "InvalidRange", "The requested range is not satisfiable", fields);
}

function spanOfPart({ content, details, size }: StoredObject, { PartNumber = 0, Range }: GetInput): Span {
  if (Range !== undefined) throw invalidRequest("Cannot specify both Range header and partNumber query parameter");
  checkPartNumber(PartNumber);
  const parts = (details.uploadId && content.pieces) || [];
  if (parts.length === 0 && PartNumber === 1) return { start: 0, end: size };
  const part = parts[PartNumber - 1];
  if (!part) {
    const fields = { PartNumberRequested: PartNumber, ActualPartCount: parts.length || 1 };
    throw s3Error(416, "InvalidPartNumber", "The requested partnumber is not satisfiable", fields);
  }
  const start = sumOf(parts.slice(0, PartNumber - 1), (before) => before.size);
  return { start, end: start + part.size, part };
}

/** S3 lists the parts only where each has a checksum of its own. */
function partsPage(
  { content, details }: StoredObject,
  input: Sdk.GetObjectAttributesRequest,
): Sdk.GetObjectAttributesParts | undefined {
  const { checksum, uploadId } = details;
  if (!uploadId || !content.pieces) return undefined;
  const TotalPartsCount = content.pieces.length;
  if (checksum?.type !== "COMPOSITE") return { TotalPartsCount };
  const { MaxParts = 1000, PartNumberMarker = "0" } = input;
  const rest = content.pieces.filter(({ partNumber = 0 }) => partNumber > Number(PartNumberMarker));
  const page = rest.slice(0, Math.max(MaxParts, 0));
  return {
    TotalPartsCount,
    MaxParts,
    PartNumberMarker,
    NextPartNumberMarker: String(page.at(-1)?.partNumber ?? 0),
    IsTruncated: rest.length > page.length,
    Parts: page.map((part) => ({
      PartNumber: part.partNumber,
      Size: part.size,
      [`Checksum${checksum.algorithm}`]: part.checksum,
    })),
  };
}

/** Other services read a body in the same way whether S3 is built in or forwarded. */
function asSdkStream(body: Uint8Array | Readable): Readable {
  const stream = body instanceof Readable ? body : Readable.from([body], { objectMode: false });
  return Object.assign(stream, {
    transformToByteArray: () => buffer(stream),
    transformToString: async (encoding?: BufferEncoding) => (await buffer(stream)).toString(encoding),
    transformToWebStream: () => Readable.toWeb(stream),
  });
}
