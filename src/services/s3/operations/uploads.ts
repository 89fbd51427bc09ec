// Multipart uploads, up to their completion.
import type * as Sdk from "@aws-sdk/client-s3";
import type { Call, Input } from "../../../core/calls/call.ts";
import { OWNER } from "../configuration/acls.ts";
import { abortOf } from "../configuration/lifecycle.ts";
import type { S3Context, Serves } from "../context.ts";
import { invalidArgument, invalidRequest } from "../errors.ts";
import {
  type Claims,
  checksumMembers,
  claimedAlgorithm,
  DEFAULT_ALGORITHM,
  parseAlgorithm,
} from "../objects/checksums.ts";
import { withCopySource } from "../objects/copy-source.ts";
import { detailsOf, ownVersionId, quoted } from "../objects/details.ts";
import { encryptionMembers, requireCustomerKey } from "../objects/encryption.ts";
import { POLYNOMIALS } from "../objects/hashers.ts";
import { takeIn } from "../objects/intake.ts";
import type { BucketChange } from "../store/bucket-change.ts";
import type { Bucket } from "../store/buckets.ts";
import {
  checkPartNumber,
  deleteUpload,
  findParts,
  insertUpload,
  putPart,
  requireUpload,
  type Upload,
  type UploadPlan,
} from "../store/uploads.ts";
import { STATE } from "../store/versions.ts";

const MAX_LISTED_PARTS = 1000;

type PartInput = Input<Omit<Sdk.UploadPartRequest, "Body">> & { Body?: unknown };

export const createMultipartUpload: Serves<"CreateMultipartUpload"> = async ({ buckets, change }, input, call) => {
  const { Bucket, Key: key } = input;
  const bucket = await buckets.require(input, call);
  const details = detailsOf(input, bucket);
  const checksum = checksumPlanOf(input);
  const apply = async (locked: BucketChange): Promise<Sdk.CreateMultipartUploadOutput> => {
    const latest = await locked.find(key);
    const plan = { details, checksum, replacesPosition: latest?.state === STATE.current ? latest.position : undefined };
    const place = { key, position: locked.nextSequence() };
    return {
      Bucket,
      Key: key,
      UploadId: await insertUpload(locked.tx, locked.bucket.id, place, locked.nowMs, plan),
      ...planMembers(bucket, { key, createdMs: locked.nowMs, checksum }),
      ...encryptionMembers(details.encryption),
    };
  };
  return change({ bucket: Bucket, keys: [key], apply }, call.tx);
};

export async function uploadPart(context: S3Context, input: PartInput, call: Call): Promise<object> {
  const upload = await uploadForPart(context, input, call);
  const [expected, claimed] = [upload.checksum, claimedAlgorithm(input)];
  if (expected && claimed !== expected.algorithm && (claimed || expected.type === "COMPOSITE")) {
    const [wanted, actual] = [expected.algorithm, claimed ?? "null"].map((name) => name.toLowerCase());
    throw invalidRequest(
      `Checksum Type mismatch occurred, expected checksum Type: ${wanted}, actual checksum Type: ${actual}`,
    );
  }
  return { ...(await storePart(context, upload, input, call)), ...encryptionMembers(upload.details.encryption) };
}

export const uploadPartCopy: Serves<"UploadPartCopy"> = async (context, input, call) => {
  const upload = await uploadForPart(context, input, call);
  return withCopySource(context, input, call, async ({ object, Body, ContentLength }) => ({
    CopyPartResult: await storePart(context, upload, { ...input, Body, ContentLength }, call),
    CopySourceVersionId: ownVersionId(object),
    ...encryptionMembers(upload.details.encryption),
  }));
};

export async function abortMultipartUpload(
  { buckets, change, contents }: S3Context,
  input: Input<Sdk.AbortMultipartUploadRequest>,
  call: Call,
): Promise<void> {
  await buckets.require(input, call);
  const apply = async ({ tx, bucket }: BucketChange): Promise<void> => {
    const { id } = await requireUpload(tx, bucket.id, input);
    await contents.discard(tx, await deleteUpload(tx, id));
  };
  await change({ bucket: input.Bucket, keys: [], deletes: true, apply }, call.tx);
}

export async function listParts(
  { core, buckets }: S3Context,
  input: Input<Sdk.ListPartsRequest>,
  call: Call,
): Promise<object> {
  const { Bucket, Key, UploadId } = input;
  const PartNumberMarker = input.PartNumberMarker || "0";
  const MaxParts = Math.min(input.MaxParts || MAX_LISTED_PARTS, MAX_LISTED_PARTS);
  if (!/^\d{1,9}$/.test(PartNumberMarker) || MaxParts < 0) {
    const [name, value] = MaxParts < 0 ? ["max-parts", MaxParts] : ["part-number-marker", PartNumberMarker];
    throw invalidArgument(`Provided ${name} not an integer or within integer range`, name, value);
  }
  const bucket = await buckets.require(input, call);
  const reader = call.tx ?? core.db;
  const upload = await requireUpload(reader, bucket.id, input);
  const parts = await findParts(reader, UploadId, Number(PartNumberMarker), MaxParts + 1);
  const page = parts.slice(0, MaxParts);
  return {
    Bucket,
    Key,
    UploadId,
    MaxParts,
    PartNumberMarker,
    NextPartNumberMarker: String(page.at(-1)?.number ?? 0),
    IsTruncated: parts.length > MaxParts,
    Owner: OWNER,
    Initiator: OWNER,
    StorageClass: upload.details.storageClass ?? "STANDARD",
    ...planMembers(bucket, upload),
    Parts: page.map(({ number, size, etag, checksum: value, modified_ms }) => ({
      PartNumber: number,
      Size: size,
      ETag: quoted(etag),
      LastModified: new Date(modified_ms),
      ...checksumMembers(upload.checksum && { algorithm: upload.checksum.algorithm, value }),
    })),
  };
}

async function uploadForPart({ core, buckets }: S3Context, input: PartInput, call: Call): Promise<Upload> {
  const { id } = await buckets.require(input, call);
  checkPartNumber(input.PartNumber);
  const upload = await requireUpload(call.tx ?? core.db, id, input);
  requireCustomerKey(upload.details.encryption, input, true);
  return upload;
}

function storePart(context: S3Context, upload: Upload, input: PartInput & Claims, call: Call): Promise<object> {
  const kept = upload.checksum?.algorithm ?? DEFAULT_ALGORITHM;
  const shown = claimedAlgorithm(input) ?? upload.checksum?.algorithm;
  const intake = { input, algorithms: [...new Set([kept, shown ?? kept])], isPart: true, tx: call.tx };
  return takeIn(context, intake, ({ size, etag, content, checksums, adopt }) => {
    const apply = async ({ tx, bucket, nowMs }: BucketChange): Promise<object> => {
      // It may have been completed or aborted while the part came in.
      await requireUpload(tx, bucket.id, input);
      await adopt?.(tx);
      const stored = {
        content_id: content.pieces?.[0]?.id ?? "",
        checksum: checksums.get(kept) ?? "",
        modified_ms: nowMs,
      };
      await context.contents.discard(
        tx,
        await putPart(tx, upload.id, { number: input.PartNumber, size, etag, ...stored }),
      );
      const checksum = shown && { algorithm: shown, value: checksums.get(shown) ?? "" };
      tx.afterCommit(() => bucket.meters.requests.add("BytesUploaded", size));
      return { ETag: quoted(etag), LastModified: new Date(nowMs), ...checksumMembers(checksum) };
    };
    return context.change({ bucket: input.Bucket, keys: [], apply }, call.tx);
  });
}

/** Only CRCs can be combined into the checksum of the whole, and S3 never makes a composite one of CRC64NVME. */
function checksumPlanOf({ ChecksumAlgorithm, ChecksumType }: Sdk.CreateMultipartUploadRequest): UploadPlan["checksum"] {
  const algorithm = parseAlgorithm(ChecksumAlgorithm);
  if (!algorithm) {
    if (!ChecksumType) return undefined;
    throw invalidRequest("The x-amz-checksum-type header can only be used with the x-amz-checksum-algorithm header.");
  }
  const type = ChecksumType ?? (algorithm === "CRC64NVME" ? "FULL_OBJECT" : "COMPOSITE");
  if (type === "FULL_OBJECT" ? algorithm in POLYNOMIALS : type === "COMPOSITE" && algorithm !== "CRC64NVME") {
    return { algorithm, type };
  }
  throw invalidRequest(
    `The ${type} checksum type cannot be used with the ${algorithm.toLowerCase()} checksum algorithm.`,
  );
}

function planMembers(bucket: Bucket, upload: Pick<Upload, "key" | "createdMs" | "checksum">): object {
  const abort = abortOf(bucket, upload);
  return {
    ChecksumAlgorithm: upload.checksum?.algorithm,
    ChecksumType: upload.checksum?.type,
    AbortDate: abort && new Date(abort.dueMs),
    AbortRuleId: abort?.rule.ID,
  };
}
