// What can change on an object without making a new version.
import type * as Sdk from "@aws-sdk/client-s3";
import type { Call, Input } from "../../../core/calls/call.ts";
import { OWNER, OWNER_GRANT, replacingGrants } from "../configuration/acls.ts";
import { midnightAfter } from "../configuration/lifecycle.ts";
import type { S3Context, Serves } from "../context.ts";
import { malformedXml, s3Error, unsupported } from "../errors.ts";
import { shownVersionId } from "../objects/details.ts";
import { isArchived, isRestored, lookUp, withVersion } from "../objects/look-up.ts";
import { checkedTags } from "../objects/tags.ts";

const MAX_RESTORE_DAYS = 30_000;

export const getObjectTagging: Serves<"GetObjectTagging"> = async (context, input, call) => {
  const { bucket, object } = await lookUp(context, input, call).catch((error: Error) => {
    if (error.name !== "NoSuchKey") throw error;
    // This one operation names the key together with its bucket.
    throw s3Error(404, error.name, error.message, { Key: `${input.Bucket}/${input.Key}` });
  });
  return { TagSet: object.details.tags ?? [], VersionId: shownVersionId(bucket, object) };
};

export const putObjectTagging: Serves<"PutObjectTagging"> = (context, input, call) => {
  return withVersion(context, input, call, async (change, version) => {
    await change.amend(version, { tags: checkedTags(input.Tagging.TagSet, "Object") });
    change.announce("ObjectTagging:Put", version, call);
  });
};

export const deleteObjectTagging: Serves<"DeleteObjectTagging"> = (context, input, call) => {
  return withVersion(context, input, call, async (change, version) => {
    await change.amend(version, { tags: undefined });
    change.announce("ObjectTagging:Delete", version, call);
  });
};

export const getObjectAcl: Serves<"GetObjectAcl"> = async (context, input, call) => {
  const { bucket, object } = await lookUp(context, input, call);
  const grants = bucket.settings.ownership === "BucketOwnerEnforced" ? undefined : object.details.grants;
  return { Owner: OWNER, Grants: grants ?? [OWNER_GRANT] };
};

export async function putObjectAcl(
  context: S3Context,
  input: Input<Sdk.PutObjectAclRequest>,
  call: Call,
): Promise<void> {
  await withVersion(context, input, call, async (change, version) => {
    const isOwners = input.ACL === "private" || input.ACL === "bucket-owner-full-control";
    await change.amend(version, { grants: replacingGrants(input, change.bucket.settings, isOwners) });
    change.announce("ObjectAcl:Put", version, call);
  });
}

/** The copy is there at once. `isRenewal` tells the front that S3 would answer 200, not 202. */
export async function restoreObject(
  context: S3Context,
  input: Input<Sdk.RestoreObjectRequest>,
  call: Call,
): Promise<{ isRenewal: boolean }> {
  const { Days = 0, Type } = input.RestoreRequest ?? {};
  if (Type) throw unsupported("S3 Select");
  let isRenewal = false;
  await withVersion(context, input, call, async (change, version) => {
    if (!isArchived(version)) {
      throw s3Error(403, "InvalidObjectState", "Restore is not allowed for the object's current storage class");
    }
    if (Days < 1 || Days > MAX_RESTORE_DAYS) throw malformedXml();
    isRenewal = isRestored(version, change.nowMs);
    const details = { ...version.details, restoredUntilMs: midnightAfter(change.nowMs, Days) };
    await change.amend(version, details);
    if (isRenewal) return;
    change.announce("ObjectRestore:Post", { ...version, details }, call);
    change.announce("ObjectRestore:Completed", { ...version, details }, call);
  });
  return { isRenewal };
}
