import type { Role } from "@aws-sdk/client-iam";
import type { Credentials } from "@aws-sdk/client-sts";
import { ACCOUNT_ID } from "../../core/aws/arn.ts";
import { checkConstraints } from "../../core/aws/constraints.ts";
import { ROOT_ARN, type SessionTerms, standInRoleId } from "../../core/aws/credentials.ts";
import type { Implementation, OperationName } from "../../core/calls/api.ts";
import { ANONYMOUS, asMillrace, type Call } from "../../core/calls/call.ts";
import { dispatch } from "../../core/calls/dispatcher.ts";
import { AwsError, orRefusal } from "../../core/errors.ts";
import type { Core } from "../../core/service.ts";
import { SECOND_MS } from "../../core/time/clock.ts";
import { sessionOf } from "./sessions.ts";

type Serves<Name extends OperationName<"sts">> = Implementation<"sts", Name, Core>;

const HOUR_SECONDS = 3600;
const SESSION_NAME = { min: 2, max: 64, pattern: /^(?:[\w+=,.@-]*)$/ };

export const getCallerIdentity: Serves<"GetCallerIdentity"> = async (core, _input, call) => {
  // A workflow or an API calls with its role itself, and not with a session of it.
  const Arn = call.principal.replace(
    /^arn:aws:iam::(\d+):role\/(?:.*\/)?(.+)/,
    "arn:aws:sts::$1:assumed-role/$2/session",
  );
  const [, roleName, sessionName] = /:assumed-role\/([^/]+)\/(.+)$/.exec(Arn) ?? [];
  const UserId = roleName ? `${roleIdOf(roleName, await findRole(core, roleName, call))}:${sessionName}` : ACCOUNT_ID;
  return { Account: ACCOUNT_ID, Arn: Arn === ANONYMOUS ? ROOT_ARN : Arn, UserId };
};

export const assumeRole: Serves<"AssumeRole"> = async (core, input, call) => {
  const { RoleArn, RoleSessionName, DurationSeconds = HOUR_SECONDS, SourceIdentity } = input;
  checkConstraints(
    [
      ["roleArn", RoleArn, { min: 20, max: 2048 }],
      ["roleSessionName", RoleSessionName, SESSION_NAME],
      ["durationSeconds", DurationSeconds, { min: 900, max: 12 * HOUR_SECONDS }],
      ["externalId", input.ExternalId, { min: 2, max: 1224, pattern: /^(?:[\w+=,.@:/-]*)$/ }],
      ["sourceIdentity", SourceIdentity, SESSION_NAME],
    ],
    "ValidationError",
  );
  const roleName = /^arn:[\w-]+:iam::\d{12}:role\/(?:[!-~]*\/)?([\w+=,.@-]{1,64})$/.exec(RoleArn)?.[1];
  if (!roleName) throw new AwsError("ValidationError", `${RoleArn} is invalid`);
  const role = await findRole(core, roleName, call);
  if (DurationSeconds > HOUR_SECONDS && call.principal !== ROOT_ARN) {
    throw tooLong("1 hour session limit for roles assumed by role chaining");
  }
  if (DurationSeconds > (role?.MaxSessionDuration ?? DurationSeconds)) {
    throw tooLong("MaxSessionDuration set for this role");
  }
  const Arn = `arn:aws:sts::${ACCOUNT_ID}:assumed-role/${role?.RoleName ?? roleName}/${RoleSessionName}`;
  const terms = sessionOf(input, core.credentials.sessionOf(call.sessionToken));
  return {
    Credentials: issue(core, Arn, DurationSeconds, terms),
    AssumedRoleUser: { Arn, AssumedRoleId: `${roleIdOf(roleName, role)}:${RoleSessionName}` },
    SourceIdentity: terms.sourceIdentity,
  };
};

export const getSessionToken: Serves<"GetSessionToken"> = (core, input, call) => {
  const { DurationSeconds = HOUR_SECONDS } = input;
  checkConstraints([["durationSeconds", DurationSeconds, { min: 900, max: 36 * HOUR_SECONDS }]], "ValidationError");
  if (core.credentials.verifiesSignatures && (call.sessionToken || call.principal !== ROOT_ARN)) {
    throw new AwsError("AccessDenied", "Cannot call GetSessionToken with session credentials", { status: 403 });
  }
  // Without keys it is not refused, and must not turn a role's session into root's.
  const { functionArn, isUnchecked, policy, policyArns, tags } = core.credentials.sessionOf(call.sessionToken) ?? {};
  const session = { functionArn, isUnchecked, policy, policyArns, tags };
  const principal = call.principal === ANONYMOUS ? ROOT_ARN : call.principal;
  // The server's keys are the account's root user, whose sessions AWS cuts to an hour.
  return { Credentials: issue(core, principal, Math.min(DurationSeconds, HOUR_SECONDS), session) };
};

function issue(
  { credentials }: Core,
  principalArn: string,
  durationSeconds: number,
  session?: SessionTerms,
): Credentials {
  const issued = credentials.issue(principalArn, durationSeconds * SECOND_MS, session);
  return {
    AccessKeyId: issued.accessKeyId,
    SecretAccessKey: issued.secretAccessKey,
    SessionToken: issued.sessionToken,
    Expiration: new Date(issued.expiresMs),
  };
}

async function findRole(core: Core, RoleName: string, { region, tx }: Call): Promise<Role | undefined> {
  const found = await orRefusal(dispatch(core, "iam", "GetRole", { RoleName }, asMillrace(region, tx)));
  return found instanceof AwsError ? undefined : found.Role;
}

function roleIdOf(name: string, role: Role | undefined): string {
  return role?.RoleId ?? standInRoleId(name);
}

function tooLong(limit: string): AwsError {
  return new AwsError("ValidationError", `The requested DurationSeconds exceeds the ${limit}.`);
}
