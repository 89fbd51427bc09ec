import type * as Sdk from "@aws-sdk/client-s3";
import type { Call, Input } from "../../../core/calls/call.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { MIB } from "../../../core/values/sizes.ts";
import type { S3Context, Serves } from "../context.ts";
import { entityTooSmall, invalidRequest, malformedXml, s3Error } from "../errors.ts";
import {
  type Checksum,
  checksumMembers,
  DEFAULT_ALGORITHM,
  givenChecksums,
  wrongChecksum,
} from "../objects/checksums.ts";
import { checkWriteConditionForms, checkWriteConditions, unquoted } from "../objects/conditions.ts";
import { quoted, writeMembers } from "../objects/details.ts";
import { requireCustomerKey } from "../objects/encryption.ts";
import { encodedKey } from "../objects/event-shapes.ts";
import { type Algorithm, combineCrcs, type Hashers } from "../objects/hashers.ts";
import type { BucketChange, NewVersion } from "../store/bucket-change.ts";
import { deleteUpload, findParts, type Part, requireUpload, type Upload } from "../store/uploads.ts";
import { STATE, type Version } from "../store/versions.ts";

const MIN_PART_BYTES = 5 * MIB;

type CompleteInput = Input<Sdk.CompleteMultipartUploadRequest>;

/** No byte is moved: the object points to the content of its parts. */
export const completeMultipartUpload: Serves<"CompleteMultipartUpload"> = async (context, input, call) => {
  const { Bucket, Key } = input;
  const bucket = await context.buckets.require(input, call);
  checkWriteConditionForms(input);
  const apply = (change: BucketChange): Promise<NewVersion> => complete(context, change, input, call);
  const version = await context.change({ bucket: Bucket, keys: [Key], apply }, call.tx);
  return {
    Bucket,
    Key,
    Location: `${call.origin}/${Bucket}/${encodedKey(Key)}`,
    ETag: quoted(version.etag),
    ...checksumMembers(version.details.checksum),
    ...writeMembers(bucket, version),
  };
};

async function complete(
  { hashers, contents }: S3Context,
  change: BucketChange,
  input: CompleteInput,
  call: Call,
): Promise<NewVersion> {
  const { Key, UploadId, MpuObjectSize } = input;
  const { tx } = change;
  const latest = await change.find(Key);
  // A client whose reply was lost asks again.
  if (latest?.details.uploadId === UploadId) return latest;
  const upload = await requireUpload(tx, change.bucket.id, input);
  // S3 needs the customer's key only to read the parts' checksums.
  if (upload.checksum || input.SSECustomerKey) requireCustomerKey(upload.details.encryption, input, true);
  checkConditions(input, upload, latest);
  const parts = chosenParts(input, upload, await findParts(tx, UploadId));
  const size = sumOf(parts, (part) => part.size);
  if (MpuObjectSize !== undefined && MpuObjectSize !== size) {
    throw invalidRequest(
      `The provided 'x-amz-mp-object-size' header value ${MpuObjectSize} does not match what was computed: ${size}`,
    );
  }
  const checksum = checksumOf(hashers, input, upload, parts);
  const etag = `${digestOf(
    hashers,
    "MD5",
    parts.map((part) => Buffer.from(part.etag, "hex")),
  ).toString("hex")}-${parts.length}`;
  const pieces = parts.map((part) => ({
    id: part.content_id,
    size: part.size,
    partNumber: part.number,
    checksum: part.checksum,
  }));

  const used = new Set(pieces.map(({ id }) => id));
  await contents.discard(
    tx,
    (await deleteUpload(tx, UploadId)).filter((id) => !used.has(id)),
  );
  const details = { ...upload.details, checksum, uploadId: UploadId };
  const version = await change.put(Key, { size, etag, details, content: { pieces } });
  change.announce("ObjectCreated:CompleteMultipartUpload", version, call);
  return version;
}

function checkConditions(input: CompleteInput, upload: Upload, latest: Version | undefined): void {
  const { Key, IfMatch, IfNoneMatch } = input;
  if (IfMatch === undefined && IfNoneMatch === undefined) return;
  checkWriteConditions(input, Key, latest);
  if (upload.replacesPosition === (latest?.state === STATE.current ? latest.position : undefined)) return;
  const message = "The conditional request cannot succeed due to a conflicting operation against this resource.";
  throw s3Error(409, "ConditionalRequestConflict", message, { Condition: IfMatch ? "If-Match" : "If-None-Match", Key });
}

function chosenParts({ MultipartUpload, ChecksumType }: CompleteInput, upload: Upload, stored: Part[]): Part[] {
  if (!MultipartUpload) throw invalidRequest("You must specify at least one part");
  const listed = MultipartUpload.Parts ?? [];
  if (listed.length === 0) throw malformedXml();
  if (listed.some(({ PartNumber = 0 }, index) => PartNumber <= (listed[index - 1]?.PartNumber ?? -1))) {
    const message = "The list of parts was not in ascending order. Parts must be ordered by part number.";
    throw s3Error(400, "InvalidPartOrder", message, { UploadId: upload.id });
  }
  if (ChecksumType !== undefined && ChecksumType !== upload.checksum?.type) {
    throw invalidRequest(
      `The upload was created using the ${upload.checksum?.type ?? "null"} checksum mode. The complete request must use the same checksum mode.`,
    );
  }
  const byNumber = new Map(stored.map((part) => [part.number, part]));
  const parts = listed.map((entry) => checkedPart(entry, byNumber.get(entry.PartNumber ?? 0), upload));
  const small = parts.slice(0, -1).find(({ size }) => size < MIN_PART_BYTES);
  if (!small) return parts;
  throw entityTooSmall({
    ETag: small.etag,
    PartNumber: small.number,
    ProposedSize: small.size,
    MinSizeAllowed: MIN_PART_BYTES,
  });
}

function checkedPart(entry: Sdk.CompletedPart, part: Part | undefined, { id, checksum: plan }: Upload): Part {
  const { PartNumber, ETag = "" } = entry;
  const [given] = givenChecksums(entry);
  if (part && plan && given && given.algorithm !== plan.algorithm) {
    const message = `The ${given.algorithm.toLowerCase()} you specified for part ${PartNumber} did not match what we received.`;
    throw s3Error(400, "BadDigest", message);
  }
  if (!part || part.etag !== unquoted(ETag) || (given && given.value !== part.checksum)) {
    const message =
      "One or more of the specified parts could not be found.  The part may not have been uploaded, or the specified entity tag may not match the part's entity tag.";
    throw s3Error(400, "InvalidPart", message, { UploadId: id, PartNumber, ETag: unquoted(ETag) });
  }
  if (given || plan?.type !== "COMPOSITE") return part;
  throw invalidRequest(
    `The upload was created using a ${plan.algorithm.toLowerCase()} checksum. The complete request must include the checksum for each part. It was missing for part ${PartNumber} in the request.`,
  );
}

function checksumOf(hashers: Hashers, input: CompleteInput, { checksum: plan }: Upload, parts: Part[]): Checksum {
  const { algorithm, type } = plan ?? { algorithm: DEFAULT_ALGORITHM, type: "FULL_OBJECT" };
  const digests = parts.map(({ checksum, size }) => ({ digest: Buffer.from(checksum, "base64"), size }));
  const isComposite = type === "COMPOSITE";
  const digest = isComposite
    ? digestOf(
        hashers,
        algorithm,
        digests.map((part) => part.digest),
      )
    : combineCrcs(algorithm, digests);
  const bare = digest.toString("base64");
  const value = isComposite ? `${bare}-${parts.length}` : bare;
  // Without a plan, S3 ignores what the caller claims for the whole.
  const [given] = plan ? givenChecksums(input) : [];
  // A claim that does not name its type is taken for a composite one, where the algorithm has those.
  const isMistyped = !isComposite && !input.ChecksumType && algorithm !== "CRC64NVME";
  if (given && (isMistyped || given.algorithm !== algorithm || (given.value !== value && given.value !== bare))) {
    throw wrongChecksum(algorithm.toLowerCase());
  }
  return { algorithm, type, value };
}

function digestOf(hashers: Hashers, algorithm: Algorithm, digests: Buffer[]): Buffer {
  const hasher = hashers[algorithm]();
  hasher.update(Buffer.concat(digests));
  return hasher.digest();
}
