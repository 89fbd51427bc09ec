import type * as Sdk from "@aws-sdk/client-s3";
import { DEFAULT_REGION } from "../../../core/aws/arn.ts";
import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import { deleteTags, listTags, putTags } from "../../../core/aws/tags.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import { aclsAgainstOwnership, grantsOf, hasPublicGrant, OWNER } from "../configuration/acls.ts";
import { EXPIRE } from "../configuration/expiry.ts";
import type { S3Context, Serves } from "../context.ts";
import { invalidArgument, noSuchBucket, s3Error, unsupported } from "../errors.ts";
import { checkedTags } from "../objects/tags.ts";
import { type BucketInput, type BucketRow, bucketArn, isBucketName, type Settings } from "../store/buckets.ts";
import { LAST_TEXT, storedKey } from "../store/keys.ts";
import { deleteUpload } from "../store/uploads.ts";

const REGION = /^[a-z]{2,4}(?:-[a-z]{1,12}){1,2}-\d$/;
const MAX_LISTED_BUCKETS = 10_000;
const BLOCK_ALL = {
  BlockPublicAcls: true,
  IgnorePublicAcls: true,
  BlockPublicPolicy: true,
  RestrictPublicBuckets: true,
};

export const createBucket: Serves<"CreateBucket"> = async ({ core }, input, call) => {
  const { Bucket: name, CreateBucketConfiguration: { Tags = [], Bucket: directory } = {} } = input;
  if (directory) throw unsupported("directory buckets");
  if (!isBucketName(name))
    throw s3Error(400, "InvalidBucketName", "The specified bucket is not valid.", { BucketName: name });
  if (input.ObjectLockEnabledForBucket) throw unsupported("object lock");
  const region = regionOf(input.CreateBucketConfiguration?.LocationConstraint, call.region);
  const settings = JSON.stringify(initialSettings(input));
  const tags = checkedTags(Tags, "Bucket").map(({ Key, Value }) => [Key, Value] as const);
  await core.db.transact(async (tx) => {
    const sql = `INSERT INTO s3_buckets (name, region, created_ms, sequence, version_count, stored_bytes, settings)
      VALUES (?, ?, ?, 0, 0, 0, ?) ON CONFLICT (name) DO NOTHING`;
    if (await tx.run(sql, name, region, core.clock.nowMs(), settings))
      return void (await putTags(tx, bucketArn(name), tags));
    // Only in its oldest region does S3 let a bucket be made twice.
    const existing = await tx.get<BucketRow>("SELECT region FROM s3_buckets WHERE name = ?", name);
    if (region === DEFAULT_REGION && existing?.region === region && tags.length === 0) return;
    const message = "Your previous request to create the named bucket succeeded and you already own it.";
    throw s3Error(409, "BucketAlreadyOwnedByYou", message, { BucketName: name });
  }, call.tx);
  return { Location: region === DEFAULT_REGION ? `/${name}` : `${call.origin}/${name}/`, BucketArn: bucketArn(name) };
};

export const deleteBucket: Serves<"DeleteBucket"> = async ({ core, buckets, contents }, input, call) => {
  const { name, arn } = await buckets.require(input, call);
  await core.db.transact(async (tx) => {
    tx.useReserve();
    const locked = await buckets.lock(tx, name);
    if (!locked) throw noSuchBucket(name);
    const { id, settings } = locked.bucket;
    if (locked.totals.version_count > 0) {
      const advice = settings.versioning ? ". You must delete all versions in the bucket." : "";
      throw s3Error(409, "BucketNotEmpty", `The bucket you tried to delete is not empty${advice}`, {
        BucketName: name,
      });
    }
    for (const upload of await tx.all<{ id: string }>("SELECT id FROM s3_uploads WHERE bucket_id = ?", id)) {
      await contents.discard(tx, await deleteUpload(tx, upload.id));
    }
    await tx.run("DELETE FROM s3_buckets WHERE id = ?", id);
    await deleteTags(tx, arn);
    await setLevels(tx, arn, core.clock.nowMs(), {});
    await core.jobs.cancel(tx, EXPIRE, [name]);
    buckets.forget(tx, name);
  }, call.tx);
};

export const headBucket: Serves<"HeadBucket"> = async ({ buckets }, input, call) => {
  const { arn, region } = await buckets.require(input, call);
  return { BucketArn: arn, BucketRegion: region, AccessPointAlias: false };
};

export async function getBucketLocation({ buckets }: S3Context, input: BucketInput, call: Call): Promise<object> {
  const { region } = await buckets.require(input, call);
  return { LocationConstraint: region === DEFAULT_REGION ? undefined : region };
}

export const listBuckets: Serves<"ListBuckets"> = async ({ core }, input, call) => {
  const { Prefix, BucketRegion = "", MaxBuckets = MAX_LISTED_BUCKETS } = input;
  if (MaxBuckets < 1 || MaxBuckets > MAX_LISTED_BUCKETS) {
    throw invalidArgument(
      `Argument max-buckets must be an integer between 1 and ${MAX_LISTED_BUCKETS}`,
      "max-buckets",
      MaxBuckets,
    );
  }
  const invalid = () => invalidArgument("The continuation token provided is incorrect", "continuation-token");
  const [after] = decodeToken(input.ContinuationToken || undefined, [""] as [string], invalid);
  const sql = `SELECT name, region, created_ms FROM s3_buckets
    WHERE name > ? AND name >= ? AND name < ? AND CAST(? AS TEXT) IN ('', region) ORDER BY name LIMIT ?`;
  const values = [after, Prefix ?? "", (Prefix ?? "") + LAST_TEXT, BucketRegion].map(storedKey);
  const rows = await (call.tx ?? core.db).all<BucketRow>(sql, ...values, MaxBuckets + 1);
  const { items, nextToken } = toPage(rows, MaxBuckets, ({ name }) => [name]);
  return {
    Buckets: items.map(({ name, region, created_ms }) => ({
      Name: name,
      CreationDate: new Date(created_ms),
      BucketRegion: region,
      BucketArn: bucketArn(name),
    })),
    Owner: OWNER,
    Prefix,
    ContinuationToken: nextToken,
  };
};

export const getBucketTagging: Serves<"GetBucketTagging"> = async ({ core, buckets }, input, call) => {
  const tags = await listTags(call.tx ?? core.db, (await buckets.require(input, call)).arn);
  if (tags.length === 0) throw s3Error(404, "NoSuchTagSet", "The TagSet does not exist", { BucketName: input.Bucket });
  return { TagSet: tags.map(([Key, Value]) => ({ Key, Value })) };
};

export const putBucketTagging: Serves<"PutBucketTagging"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, async ({ arn }, tx) => {
    const tags = checkedTags(input.Tagging.TagSet, "Bucket").map(({ Key, Value }) => [Key, Value] as const);
    await deleteTags(tx, arn);
    await putTags(tx, arn, tags);
    return {};
  });
};

export const deleteBucketTagging: Serves<"DeleteBucketTagging"> = (context, input, call) => {
  return putBucketTagging(context, { ...input, Tagging: { TagSet: [] } }, call);
};

/** The endpoint of us-east-1 makes buckets anywhere else, and every other only in its own region. */
function regionOf(constraint: string | undefined, endpointRegion: string): string {
  const region = constraint === "EU" ? "eu-west-1" : constraint;
  if (endpointRegion !== DEFAULT_REGION && endpointRegion !== "aws-global") {
    if (region === endpointRegion && REGION.test(region)) return region;
    const message = `The ${constraint || "unspecified"} location constraint is incompatible for the region specific endpoint this request was sent to.`;
    throw s3Error(400, "IllegalLocationConstraintException", message);
  }
  if (!region) return DEFAULT_REGION;
  if (region !== DEFAULT_REGION && REGION.test(region)) return region;
  const fields = { LocationConstraint: constraint };
  throw s3Error(400, "InvalidLocationConstraint", "The specified location-constraint is not valid", fields);
}

function initialSettings(input: Input<Sdk.CreateBucketRequest>): Settings {
  const { ObjectOwnership: ownership = "BucketOwnerEnforced" } = input;
  if (!["BucketOwnerEnforced", "BucketOwnerPreferred", "ObjectWriter"].includes(ownership)) {
    throw invalidArgument(`Invalid x-amz-object-ownership header: ${ownership}`, "x-amz-object-ownership");
  }
  const grants = grantsOf(input);
  if (grants && ownership === "BucketOwnerEnforced") throw aclsAgainstOwnership();
  if (grants && hasPublicGrant(grants)) {
    const message = "Bucket cannot have public ACLs set with BlockPublicAccess enabled";
    throw s3Error(400, "InvalidBucketAclWithBlockPublicAccessError", message);
  }
  return { ownership, grants, publicAccessBlock: BLOCK_ALL };
}
