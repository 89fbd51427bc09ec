import type * as Sdk from "@aws-sdk/client-s3";
import type { Call, Input } from "../../../core/calls/call.ts";
import { AwsError, orRefusal } from "../../../core/errors.ts";
import { chunked } from "../../../core/values/lists.ts";
import type { Serves } from "../context.ts";
import { malformedXml, s3Error, unsupported } from "../errors.ts";
import { checkWriteConditions } from "../objects/conditions.ts";
import { checkVersionId, isVersionId } from "../objects/look-up.ts";
import type { BucketChange } from "../store/bucket-change.ts";
import { isMarker } from "../store/versions.ts";
import { deniedDeletions } from "./needs.ts";

const MAX_KEYS = 1000;
/** Each key may send notifications, and a transaction must stay short. */
const KEYS_PER_CHANGE = 200;

type Identifier = Input<Sdk.ObjectIdentifier>;

export const deleteObject: Serves<"DeleteObject"> = async ({ buckets, change }, input, call) => {
  const { Key, VersionId, IfMatch: ETag, IfMatchSize: Size, IfMatchLastModifiedTime: LastModifiedTime } = input;
  const bucket = await buckets.require(input, call);
  checkVersionId(bucket, VersionId);
  const apply = (locked: BucketChange) => deleteOne(locked, { Key, VersionId, ETag, Size, LastModifiedTime }, call);
  const deleted = await change({ bucket: bucket.name, keys: [Key], deletes: true, apply }, call.tx);
  const shownId = bucket.settings.versioning && (deleted.DeleteMarkerVersionId ?? VersionId);
  return { DeleteMarker: deleted.DeleteMarker, VersionId: shownId };
};

export const deleteObjects: Serves<"DeleteObjects"> = async ({ core, buckets, change }, input, call) => {
  const bucket = await buckets.require(input, call);
  const { Objects, Quiet } = input.Delete;
  if (Objects.length === 0 || Objects.length > MAX_KEYS) throw malformedXml();
  const [Deleted, Errors]: [Sdk.DeletedObject[], Sdk._Error[]] = [[], []];
  for (const slice of chunked(Objects, KEYS_PER_CHANGE)) {
    const denied = await deniedDeletions(core, bucket.name, slice, call);
    const apply = async (locked: BucketChange): Promise<(Sdk.DeletedObject | AwsError)[]> => {
      const results = [];
      for (const identifier of slice)
        results.push(denied.get(identifier) ?? (await orRefusal(deleteOne(locked, identifier, call))));
      return results;
    };
    const results = await change(
      { bucket: bucket.name, keys: slice.map(({ Key }) => Key), deletes: true, apply },
      call.tx,
    );
    for (const [index, result] of results.entries()) {
      const { Key, VersionId } = slice[index] as Identifier;
      if (result instanceof AwsError) Errors.push({ Key, VersionId, Code: result.name, Message: result.message });
      else if (!Quiet) Deleted.push(result);
    }
  }
  return { Deleted, Errors };
};

async function deleteOne(change: BucketChange, identifier: Identifier, call: Call): Promise<Sdk.DeletedObject> {
  const { Key, VersionId, ETag } = identifier;
  if (identifier.Size !== undefined || identifier.LastModifiedTime) {
    throw unsupported("conditions on an object's size or time, which are for directory buckets");
  }
  if (VersionId !== undefined && !isVersionId(change.bucket, VersionId)) {
    throw s3Error(404, "NoSuchVersion", "The specified version does not exist.");
  }
  if (ETag !== undefined) checkWriteConditions({ IfMatch: ETag }, Key, await change.find(Key, VersionId));
  if (VersionId === undefined) {
    const marker = await change.deleteKey(Key);
    change.announce(
      marker ? "ObjectRemoved:DeleteMarkerCreated" : "ObjectRemoved:Delete",
      marker ?? { key: Key },
      call,
    );
    return marker ? { Key, DeleteMarker: true, DeleteMarkerVersionId: marker.versionId } : { Key };
  }
  const version = await change.find(Key, VersionId);
  if (!version) return { Key, VersionId };
  await change.deleteVersion(version);
  change.announce("ObjectRemoved:Delete", version, call);
  return { Key, VersionId, ...(isMarker(version) && { DeleteMarker: true, DeleteMarkerVersionId: VersionId }) };
}
