import { randomUUID } from "node:crypto";
import type * as Secrets from "@aws-sdk/client-secrets-manager";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { asService } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { authorize } from "../../../core/permissions/authorize.ts";
import type { Serves } from "../context.ts";
import { invalidParameter, invalidRequest } from "../errors.ts";
import { scheduleRotation, startRotation, unfinishedVersion } from "../rotation.ts";
import { changeSecret } from "../secrets.ts";

export const rotateSecret: Serves<"RotateSecret"> = (core, input, call) => {
  const { SecretId, RotationRules, RotateImmediately = true, ClientRequestToken: versionId = randomUUID() } = input;
  if (RotationRules) checkRules(RotationRules);
  return changeSecret(core, SecretId, call, async (secret, tx) => {
    const { rotation, stages } = secret;
    const name = input.RotationLambdaARN || rotation?.functionArn;
    if (!name) throw invalidRequest("No Lambda rotation function ARN is associated with this secret.");
    const found = await (await core.registry.port("lambda", tx)).describe(call.region, name, tx);
    if (!found) {
      throw new AwsError(
        "AccessDeniedException",
        `Secrets Manager cannot invoke the specified Lambda function. ${name} does not exist.`,
      );
    }
    const invoker = asService("secretsmanager", secret.arn, call.trace, tx);
    // AWS asks this of whoever sets up the rotation too.
    for (const caller of [{ ...call, tx }, invoker])
      await authorize(core, caller, [{ action: "lambda:InvokeFunction", resource: found.arn }]);
    const starts = RotateImmediately && ![...stages.values()].includes(versionId);
    if (starts && unfinishedVersion(secret)) {
      throw invalidRequest("A previous rotation isn't complete. That rotation will be reattempted.");
    }
    secret.rotation = { ...rotation, enabled: true, functionArn: found.arn, rules: RotationRules ?? rotation?.rules };
    await scheduleRotation(core, tx, secret);
    if (starts) await startRotation(core, tx, secret, versionId, call.trace);
    return { VersionId: RotateImmediately ? versionId : undefined };
  });
};

export const cancelRotateSecret: Serves<"CancelRotateSecret"> = (core, { SecretId }, call) => {
  return changeSecret(core, SecretId, call, async (secret, tx) => {
    if (secret.rotation) secret.rotation.enabled = false;
    await scheduleRotation(core, tx, secret);
    return { VersionId: unfinishedVersion(secret) };
  });
};

function checkRules({ AutomaticallyAfterDays, Duration, ScheduleExpression }: Secrets.RotationRulesType): void {
  checkConstraints([
    ["rotationRules.automaticallyAfterDays", AutomaticallyAfterDays, { min: 1, max: 1000 }],
    ["rotationRules.duration", Duration, { min: 2, max: 3, pattern: /^(?:[0-9]+h)$/ }],
    ["rotationRules.scheduleExpression", ScheduleExpression, { min: 1, max: 256 }],
  ]);
  if ((AutomaticallyAfterDays === undefined) === (ScheduleExpression === undefined)) {
    throw invalidParameter(
      "RotationRules must have either AutomaticallyAfterDays or ScheduleExpression, but not both.",
    );
  }
}
