// The settings that say who may use a bucket.
import { getter, remover } from "../configuration/accessors.ts";
import { aclsAgainstOwnership, OWNER, OWNER_GRANT, replacingGrants } from "../configuration/acls.ts";
import { checkedPolicy, compileStored, isPublic } from "../configuration/bucket-policy.ts";
import type { Serves } from "../context.ts";
import { accessDenied, malformedXml } from "../errors.ts";

const NO_POLICY: [string, string] = ["NoSuchBucketPolicy", "The bucket policy does not exist"];

export const getBucketPolicy = getter(({ policy }) => (policy ? { Policy: policy } : undefined), NO_POLICY);

export const getBucketPolicyStatus = getter(
  ({ policy }) => (policy ? { PolicyStatus: { IsPublic: isPublic(compileStored(policy)) } } : undefined),
  NO_POLICY,
);

export const putBucketPolicy: Serves<"PutBucketPolicy"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, (bucket) => {
    const { text, policy } = checkedPolicy(input.Policy, bucket);
    if (!bucket.settings.publicAccessBlock?.BlockPublicPolicy || !isPublic(policy)) return { policy: text };
    throw accessDenied(
      `User: ${call.principal} is not authorized to perform: s3:PutBucketPolicy on resource: "${bucket.arn}" because public policies are prevented by the BlockPublicPolicy setting in S3 Block Public Access.`,
    );
  });
};

export const deleteBucketPolicy = remover("policy");

export const getPublicAccessBlock = getter(
  ({ publicAccessBlock }) => publicAccessBlock && { PublicAccessBlockConfiguration: publicAccessBlock },
  ["NoSuchPublicAccessBlockConfiguration", "The public access block configuration was not found"],
);

export const putPublicAccessBlock: Serves<"PutPublicAccessBlock"> = ({ buckets }, input, call) => {
  const open = {
    BlockPublicAcls: false,
    IgnorePublicAcls: false,
    BlockPublicPolicy: false,
    RestrictPublicBuckets: false,
  };
  return buckets.configure(input, call, () => ({
    publicAccessBlock: { ...open, ...input.PublicAccessBlockConfiguration },
  }));
};

export const deletePublicAccessBlock = remover("publicAccessBlock");

export const getBucketOwnershipControls = getter(
  ({ ownership }) => ownership && { OwnershipControls: { Rules: [{ ObjectOwnership: ownership }] } },
  ["OwnershipControlsNotFoundError", "The bucket ownership controls were not found"],
);

export const putBucketOwnershipControls: Serves<"PutBucketOwnershipControls"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, ({ settings }) => {
    const [rule, second] = input.OwnershipControls.Rules;
    if (!rule || second || !/^(?:BucketOwner(?:Enforced|Preferred)|ObjectWriter)$/.test(rule.ObjectOwnership)) {
      throw malformedXml();
    }
    if (rule.ObjectOwnership === "BucketOwnerEnforced" && settings.grants) throw aclsAgainstOwnership();
    return { ownership: rule.ObjectOwnership };
  });
};

export const deleteBucketOwnershipControls = remover("ownership");

export const getBucketAcl = getter(({ grants = [OWNER_GRANT] }) => ({ Owner: OWNER, Grants: grants }));

export const putBucketAcl: Serves<"PutBucketAcl"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, ({ settings }) => ({
    grants: replacingGrants(input, settings, input.ACL === "private"),
  }));
};
