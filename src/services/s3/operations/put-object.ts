import type * as Sdk from "@aws-sdk/client-s3";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { S3Context, Serves } from "../context.ts";
import { invalidArgument, invalidRequest, unsupported } from "../errors.ts";
import {
  type Claims,
  checksumMembers,
  claimedAlgorithm,
  DEFAULT_ALGORITHM,
  parseAlgorithm,
} from "../objects/checksums.ts";
import { checkWriteConditionForms, checkWriteConditions, type WriteConditions } from "../objects/conditions.ts";
import { parseCopySource, withCopySource } from "../objects/copy-source.ts";
import { detailsOf, ownVersionId, quoted, shownVersionId, writeMembers } from "../objects/details.ts";
import type { ObjectEvent } from "../objects/event-shapes.ts";
import { takeIn } from "../objects/intake.ts";
import type { BucketChange, NewVersion } from "../store/bucket-change.ts";
import type { Details } from "../store/versions.ts";

type PutInput = Input<Omit<Sdk.PutObjectRequest, "Body">> & { Body?: unknown };

export function putObject(context: S3Context, input: PutInput, call: Call): Promise<Sdk.PutObjectOutput> {
  return upload(context, input, call, "ObjectCreated:Put");
}

/** An upload from an HTML form. */
export function postObject(context: S3Context, input: PutInput, call: Call): Promise<Sdk.PutObjectOutput> {
  return upload(context, input, call, "ObjectCreated:Post");
}

export const copyObject: Serves<"CopyObject"> = async (context, input, call) => {
  const { Bucket, Key, IfMatch, IfNoneMatch } = input;
  const bucket = await context.buckets.require(input, call);
  const given = detailsOf(input, bucket);
  const keepsMetadata = copies(input.MetadataDirective, "metadata");
  const keepsTags = copies(input.TaggingDirective, "tagging");
  return withCopySource(context, input, call, async ({ bucket: sourceBucket, object: source, Body }) => {
    const isInPlace =
      sourceBucket.id === bucket.id && source.key === Key && !parseCopySource(input.CopySource).VersionId;
    const changes =
      input.StorageClass ??
      input.WebsiteRedirectLocation ??
      input.ServerSideEncryption ??
      input.SSECustomerKey ??
      bucket.settings.encryption;
    if (isInPlace && keepsMetadata && !changes) {
      throw invalidRequest(
        "This copy request is illegal because it is trying to copy an object to itself without changing the object's metadata, storage class, website redirect location or encryption attributes.",
      );
    }
    const { headers, expiresMs, tags, checksum } = source.details;
    const details = {
      ...given,
      ...(keepsMetadata && {
        headers: { ...headers, WebsiteRedirectLocation: input.WebsiteRedirectLocation },
        expiresMs,
      }),
      ...(keepsTags && { tags }),
    };
    const ChecksumAlgorithm = parseAlgorithm(input.ChecksumAlgorithm) ?? checksum?.algorithm;
    const write = { Bucket, Key, IfMatch, IfNoneMatch, Body, ContentLength: source.size, ChecksumAlgorithm };
    const version = await store(context, write, details, call, "ObjectCreated:Copy");
    return {
      CopyObjectResult: {
        ETag: quoted(version.etag),
        LastModified: new Date(version.modifiedMs),
        ...checksumMembers(version.details.checksum),
      },
      ...writeMembers(bucket, version),
      CopySourceVersionId: ownVersionId(source),
      VersionId: shownVersionId(bucket, version),
    };
  });
};

async function upload(
  context: S3Context,
  input: PutInput,
  call: Call,
  event: ObjectEvent["name"],
): Promise<Sdk.PutObjectOutput> {
  const bucket = await context.buckets.require(input, call);
  if (input.WriteOffsetBytes !== undefined) throw unsupported("appending to an object");
  const version = await store(context, input, detailsOf(input, bucket), call, event);
  const { etag, size, details } = version;
  bucket.meters.requests.add("BytesUploaded", size);
  return { ETag: quoted(etag), ...checksumMembers(details.checksum), ...writeMembers(bucket, version) };
}

function store(
  context: S3Context,
  input: Claims & WriteConditions & { Bucket: string; Key: string; Body?: unknown },
  details: Details,
  call: Call,
  event: ObjectEvent["name"],
): Promise<NewVersion> {
  const { Bucket, Key } = input;
  checkWriteConditionForms(input);
  const algorithm = claimedAlgorithm(input) ?? DEFAULT_ALGORITHM;
  return takeIn(
    context,
    { input, algorithms: [algorithm], tx: call.tx },
    ({ size, etag, content, checksums, adopt }) => {
      details.checksum = { algorithm, type: "FULL_OBJECT", value: checksums.get(algorithm) ?? "" };
      const apply = async (change: BucketChange): Promise<NewVersion> => {
        if (input.IfMatch !== undefined || input.IfNoneMatch !== undefined)
          checkWriteConditions(input, Key, await change.find(Key));
        if (adopt) await adopt(change.tx);
        const version = await change.put(Key, { size, etag, content, details });
        change.announce(event, version, call);
        return version;
      };
      return context.change({ bucket: Bucket, keys: [Key], apply }, call.tx);
    },
  );
}

function copies(directive: string | undefined, what: string): boolean {
  if (directive === undefined || directive === "COPY" || directive === "REPLACE") return directive !== "REPLACE";
  throw invalidArgument(`Unknown ${what} directive.`, `x-amz-${what}-directive`, directive);
}
