import type * as Sdk from "@aws-sdk/client-s3";
import type { Call, Input } from "../../../core/calls/call.ts";
import { OWNER } from "../configuration/acls.ts";
import type { S3Context, Serves } from "../context.ts";
import { invalidArgument } from "../errors.ts";
import { quoted } from "../objects/details.ts";
import { checkVersionId } from "../objects/look-up.ts";
import { type ListInput, MAX_ENTRIES, orAbsent, type Page, pageOf } from "../objects/pages.ts";
import { sequenceOfId } from "../store/keys.ts";
import {
  AFTER_ALL,
  BEFORE_ALL,
  type Cursor,
  findObject,
  isMarker,
  listVersions,
  STATE,
  type Version,
} from "../store/versions.ts";

export const listObjects: Serves<"ListObjects"> = async (context, input, call) => {
  const { Marker = "", MaxKeys = MAX_ENTRIES } = input;
  const { items, encode, members, next, last } = await versionPage(context, input, call, "current", afterKey(Marker));
  return {
    ...members,
    Name: input.Bucket,
    MaxKeys,
    // This listing alone leaves its prefix unencoded, and boto3 does not decode it.
    Prefix: input.Prefix ?? "",
    Marker: encode(Marker),
    NextMarker: next !== undefined && input.Delimiter ? encode(last?.name) : undefined,
    Contents: orAbsent(items.map((version) => entryOf(version, encode, OWNER))),
  };
};

export const listObjectsV2: Serves<"ListObjectsV2"> = async (context, input, call) => {
  const { ContinuationToken, StartAfter, MaxKeys = MAX_ENTRIES } = input;
  const after = ContinuationToken === undefined ? afterKey(StartAfter ?? "") : cursorOf(ContinuationToken);
  const { items, commonPrefixes, encode, members, next } = await versionPage(context, input, call, "current", after);
  return {
    ...members,
    Name: input.Bucket,
    MaxKeys,
    KeyCount: items.length + commonPrefixes.length,
    ContinuationToken,
    NextContinuationToken: next && Buffer.from(next).toString("base64url"),
    StartAfter: encode(StartAfter),
    Contents: orAbsent(items.map((version) => entryOf(version, encode, input.FetchOwner ? OWNER : undefined))),
  };
};

export const listObjectVersions: Serves<"ListObjectVersions"> = async (context, input, call) => {
  const { KeyMarker = "", VersionIdMarker = "", MaxKeys = MAX_ENTRIES } = input;
  const after = VersionIdMarker ? await afterVersion(context, input, call) : afterKey(KeyMarker);
  const { items, encode, members, next, last } = await versionPage(context, input, call, "all", after);
  const versionEntryOf = (version: Version): object => ({
    ...(isMarker(version)
      ? { Key: encode(version.key), LastModified: new Date(version.modifiedMs), Owner: OWNER }
      : entryOf(version, encode, OWNER)),
    VersionId: version.versionId,
    IsLatest: version.state !== STATE.noncurrent,
  });
  return {
    ...members,
    Name: input.Bucket,
    MaxKeys,
    KeyMarker: encode(KeyMarker),
    VersionIdMarker,
    ...(next !== undefined && { NextKeyMarker: encode(last?.name), NextVersionIdMarker: last?.item?.versionId }),
    Versions: orAbsent(items.filter((version) => !isMarker(version)).map(versionEntryOf)),
    DeleteMarkers: orAbsent(items.filter(isMarker).map(versionEntryOf)),
  };
};

async function versionPage(
  { core, buckets }: S3Context,
  input: ListInput & { MaxKeys?: number | undefined },
  call: Call,
  which: "current" | "all",
  after: Cursor,
): Promise<Page<Version>> {
  const { id } = await buckets.require(input, call);
  const { MaxKeys = MAX_ENTRIES } = input;
  return pageOf(input, after, "max-keys", MaxKeys, (...range) => listVersions(call.tx ?? core.db, id, which, ...range));
}

function entryOf(
  { key, modifiedMs, etag, size, details }: Version,
  encode: Page<Version>["encode"],
  Owner: object | undefined,
): object {
  return {
    Key: encode(key),
    LastModified: new Date(modifiedMs),
    ETag: quoted(etag),
    ChecksumAlgorithm: details.checksum && [details.checksum.algorithm],
    ChecksumType: details.checksum?.type,
    Size: size,
    StorageClass: details.storageClass ?? "STANDARD",
    Owner,
  };
}

function afterKey(key: string): Cursor {
  return { key, position: AFTER_ALL };
}

/** A token holds the name of the next entry. */
function cursorOf(token: string): Cursor {
  const key = Buffer.from(token, "base64url").toString();
  if (key && Buffer.from(key).toString("base64url") === token) return { key, position: BEFORE_ALL };
  throw invalidArgument("The continuation token provided is incorrect", "continuation-token");
}

async function afterVersion(
  { core, buckets }: S3Context,
  input: Input<Sdk.ListObjectVersionsRequest>,
  call: Call,
): Promise<Cursor> {
  const { KeyMarker: key, VersionIdMarker = "" } = input;
  if (!key) {
    throw invalidArgument(
      "A version-id marker cannot be specified without a key marker.",
      "version-id-marker",
      VersionIdMarker,
    );
  }
  const bucket = await buckets.require(input, call);
  checkVersionId(bucket, VersionIdMarker);
  const sequence = sequenceOfId(VersionIdMarker);
  if (sequence !== undefined) return { key, position: -sequence };
  // The ID "null" does not tell its place. If that version is gone, the key is listed again, so that none is missed.
  const version = await findObject(call.tx ?? core.db, bucket.id, key, VersionIdMarker);
  return { key, position: version?.position ?? BEFORE_ALL };
}
