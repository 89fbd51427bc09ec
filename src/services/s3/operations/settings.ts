// The settings that change what a bucket does.
import { getter, remover } from "../configuration/accessors.ts";
import { checkedCors } from "../configuration/cors.ts";
import { EXPIRE, START } from "../configuration/expiry.ts";
import { checkedRules, midnightAfter } from "../configuration/lifecycle.ts";
import { checkedNotifications, subscriptionsOf, testTargets } from "../configuration/notifications.ts";
import type { Serves } from "../context.ts";
import { invalidRequest, malformedXml, s3Error, unsupported } from "../errors.ts";

export const getBucketVersioning = getter(({ versioning }) => ({ Status: versioning }));

export const putBucketVersioning: Serves<"PutBucketVersioning"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, () => {
    const { Status, MFADelete } = input.VersioningConfiguration;
    if (MFADelete === "Enabled") throw unsupported("MFA delete");
    if (Status === "Enabled" || Status === "Suspended") return { versioning: Status };
    if (Status !== undefined) throw malformedXml();
    throw s3Error(400, "IllegalVersioningConfigurationException", "The Versioning element must be specified");
  });
};

export const getBucketCors = getter(
  ({ cors }) => cors && { CORSRules: cors },
  ["NoSuchCORSConfiguration", "The CORS configuration does not exist"],
);

export const putBucketCors: Serves<"PutBucketCors"> = ({ buckets }, input, call) => {
  return buckets.configure(input, call, () => ({ cors: checkedCors(input.CORSConfiguration.CORSRules) }));
};

export const deleteBucketCors = remover("cors");

export const getBucketLifecycleConfiguration = getter(
  ({ lifecycle }) => lifecycle,
  ["NoSuchLifecycleConfiguration", "The lifecycle configuration does not exist"],
);

export const putBucketLifecycleConfiguration: Serves<"PutBucketLifecycleConfiguration"> = async (
  { core, buckets },
  input,
  call,
) => {
  const { TransitionDefaultMinimumObjectSize: size = "all_storage_classes_128K" } = input;
  await buckets.configure(input, call, async ({ name }, tx) => {
    if (size !== "all_storage_classes_128K" && size !== "varies_by_storage_class") {
      throw invalidRequest(`Invalid TransitionDefaultMinimumObjectSize found: ${size}`);
    }
    const Rules = checkedRules(input.LifecycleConfiguration?.Rules ?? []);
    await core.jobs.enqueue(tx, EXPIRE, [{ key: name, dueMs: midnightAfter(core.clock.nowMs(), 0), payload: START }]);
    return { lifecycle: { Rules, TransitionDefaultMinimumObjectSize: size } };
  });
  return { TransitionDefaultMinimumObjectSize: size };
};

export const deleteBucketLifecycle: Serves<"DeleteBucketLifecycle"> = ({ core, buckets }, input, call) => {
  return buckets.configure(input, call, async ({ name }, tx) => {
    await core.jobs.cancel(tx, EXPIRE, [name]);
    return { lifecycle: undefined };
  });
};

export const getBucketNotificationConfiguration = getter(({ notifications = {} }) => notifications);

export const putBucketNotificationConfiguration: Serves<"PutBucketNotificationConfiguration"> = async (
  { core, buckets },
  input,
  call,
) => {
  const bucket = await buckets.require(input, call);
  const notifications = checkedNotifications(input.NotificationConfiguration);
  if (!input.SkipDestinationValidation) await testTargets(core, bucket, subscriptionsOf(notifications), call);
  await buckets.configure(input, call, () => ({ notifications }));
};
