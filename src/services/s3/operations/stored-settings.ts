// The settings that are only kept and read back.
import { getter, remover } from "../configuration/accessors.ts";
import type { Serves } from "../context.ts";
import { invalidArgument, malformedXml, s3Error } from "../errors.ts";
import { ENCRYPTION_METHODS } from "../objects/encryption.ts";

const DEFAULT_ENCRYPTION = { ApplyServerSideEncryptionByDefault: { SSEAlgorithm: "AES256" }, BucketKeyEnabled: false };

export const getBucketEncryption = getter(({ encryption }) => ({
  ServerSideEncryptionConfiguration: { Rules: [{ ...DEFAULT_ENCRYPTION, ...encryption }] },
}));

export const putBucketEncryption: Serves<"PutBucketEncryption"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, () => {
    const [rule, second] = input.ServerSideEncryptionConfiguration.Rules;
    const { SSEAlgorithm = "AES256", KMSMasterKeyID } = rule?.ApplyServerSideEncryptionByDefault ?? {};
    if (!rule || second || !ENCRYPTION_METHODS.includes(SSEAlgorithm)) throw malformedXml();
    if (!KMSMasterKeyID || SSEAlgorithm !== "AES256") return { encryption: rule };
    const message = "a KMSMasterKeyID is not applicable if the default sse algorithm is not aws:kms or aws:kms:dsse";
    throw invalidArgument(message, "ApplyServerSideEncryptionByDefault");
  });
};

export const deleteBucketEncryption = remover("encryption");

export const getBucketLogging = getter(({ logging }) => ({ LoggingEnabled: logging }));

export const putBucketLogging: Serves<"PutBucketLogging"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, async (_, tx) => {
    const { LoggingEnabled: logging } = input.BucketLoggingStatus;
    if (!logging || (await buckets.find(logging.TargetBucket, tx))) return { logging };
    const { TargetBucket } = logging;
    throw s3Error(400, "InvalidTargetBucketForLogging", "The target bucket for logging does not exist", {
      TargetBucket,
    });
  });
};

export const getBucketWebsite = getter(
  ({ website }) => website,
  ["NoSuchWebsiteConfiguration", "The specified bucket does not have a website configuration"],
);

export const putBucketWebsite: Serves<"PutBucketWebsite"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, () => {
    const { WebsiteConfiguration: website } = input;
    if (website.IndexDocument || website.RedirectAllRequestsTo) return { website };
    throw invalidArgument(
      "A value for IndexDocument Suffix must be provided if RedirectAllRequestsTo is empty",
      "IndexDocument",
    );
  });
};

export const deleteBucketWebsite = remover("website");

export const getBucketAccelerateConfiguration = getter(({ acceleration }) => ({ Status: acceleration }));

export const putBucketAccelerateConfiguration: Serves<"PutBucketAccelerateConfiguration"> = (
  { buckets },
  input,
  call,
) => {
  return buckets.configure(input, call, () => {
    const { Status } = input.AccelerateConfiguration;
    if (Status !== "Enabled" && Status !== "Suspended") throw malformedXml();
    return { acceleration: Status };
  });
};

export const getBucketRequestPayment = getter(({ payer = "BucketOwner" }) => ({ Payer: payer }));

export const putBucketRequestPayment: Serves<"PutBucketRequestPayment"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, () => {
    const { Payer } = input.RequestPaymentConfiguration;
    if (Payer !== "BucketOwner" && Payer !== "Requester") throw malformedXml();
    return { payer: Payer };
  });
};
