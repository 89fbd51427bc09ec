import { randomUUID } from "node:crypto";
import { regionOfArn } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { changeFunction, qualifierNotFound, refOf } from "../configuration/lookup.ts";
import {
  ORGANIZATION,
  policyDocument,
  principalElement,
  STATEMENT_ID,
  withoutStatement,
  withStatement,
} from "../configuration/policy.ts";
import type { Serves } from "../context.ts";
import { checkRevision, invalidParameter, notFound } from "../errors.ts";
import { LATEST, type LambdaFunction, type Policy } from "../model.ts";
import { type FunctionRef, REGION, REGION_PATTERN, refArn, whole } from "../names.ts";

const ACTION = whole("(lambda:[*]|lambda:[a-zA-Z]+|[*])");
const PRINCIPAL = whole(String.raw`[^\s]+`);
const SOURCE_ARN = whole(String.raw`arn:(aws[a-zA-Z0-9-]*):([a-zA-Z0-9\-])+:(${REGION_PATTERN})?:(\d{12})?:(.*)`);
const ACCOUNT = whole(String.raw`\d{12}`);
const SOURCE_TOKEN = whole(String.raw`[a-zA-Z0-9._\-]+`);
const REMOVED_STATEMENT_ID = { ...STATEMENT_ID, pattern: whole("([a-zA-Z0-9-_.]+)") };

export const addPermission: Serves<"AddPermission"> = async (context, input, call) => {
  // Regions are not limited to AWS's here.
  const isInOwnRegion = regionOfArn(input.SourceArn ?? "") === call.region && !REGION.test(call.region);
  checkConstraints([
    ["statementId", input.StatementId, STATEMENT_ID],
    ["action", input.Action, { pattern: ACTION }],
    ["principal", input.Principal, { pattern: PRINCIPAL }],
    ["sourceArn", isInOwnRegion ? undefined : input.SourceArn, { pattern: SOURCE_ARN }],
    ["sourceAccount", input.SourceAccount, { max: 12, pattern: ACCOUNT }],
    ["eventSourceToken", input.EventSourceToken, { max: 256, pattern: SOURCE_TOKEN }],
    ["principalOrgID", input.PrincipalOrgID, { min: 12, max: 34, pattern: ORGANIZATION }],
    ["functionUrlAuthType", input.FunctionUrlAuthType, { oneOf: ["NONE", "AWS_IAM"] }],
  ]);
  const ref = refOf(input, call);
  if (ref.qualifier === LATEST) throw invalidParameter("We currently do not support adding policies for $LATEST.");
  const statement = {
    Sid: input.StatementId,
    Effect: "Allow",
    Principal: principalElement(input.Principal),
    Action: input.Action,
    Resource: refArn(ref),
    Condition: unlessEmpty({
      StringEquals: unlessEmpty({
        "AWS:SourceAccount": input.SourceAccount,
        "lambda:FunctionUrlAuthType": input.FunctionUrlAuthType,
        "lambda:EventSourceToken": input.EventSourceToken,
        "aws:PrincipalOrgID": input.PrincipalOrgID,
      }),
      ArnLike: unlessEmpty({ "AWS:SourceArn": input.SourceArn }),
      Bool: unlessEmpty({ "lambda:InvokedViaFunctionUrl": input.InvokedViaFunctionUrl?.toString() }),
    }),
  };
  const add = (fn: LambdaFunction): void =>
    changePolicy(fn, ref, input.RevisionId, (policy) => withStatement(policy, statement));
  await changeFunction(context, ref, call, add, () => qualifierNotFound(ref));
  return { Statement: JSON.stringify(statement) };
};

export const removePermission: Serves<"RemovePermission"> = (context, input, call) => {
  checkConstraints([["statementId", input.StatementId, REMOVED_STATEMENT_ID]]);
  const ref = refOf(input, call);
  const remove = (fn: LambdaFunction): void =>
    changePolicy(fn, ref, input.RevisionId, (policy) => withoutStatement(policy, input.StatementId));
  return changeFunction(context, ref, call, remove, (exists) =>
    exists === "function" ? qualifierNotFound(ref) : notFound(`No policy found for: ${refArn(ref)}`),
  );
};

export const getPolicy: Serves<"GetPolicy"> = async ({ functions }, input, call) => {
  const ref = refOf(input, call);
  const policy = (await functions.find(ref, call.tx))?.policies.get(ref.qualifier ?? LATEST);
  if (!policy) throw notFound();
  return { Policy: policyDocument(policy), RevisionId: policy.revisionId };
};

/** A change of policy is also a revision of the function or alias that has it, and either's id will do. */
function changePolicy(
  fn: LambdaFunction,
  { qualifier = LATEST }: FunctionRef,
  revisionId: string | undefined,
  change: (policy: Policy | undefined) => Policy | undefined,
): void {
  const holder = qualifier === LATEST ? fn.latest : fn.aliases.get(qualifier);
  const current = fn.policies.get(qualifier);
  if (holder || current) checkRevision(revisionId, [current?.revisionId, holder?.revisionId], "GetPolicy");
  const next = change(current);
  if (next) fn.policies.set(qualifier, next);
  else fn.policies.delete(qualifier);
  if (holder) holder.revisionId = next?.revisionId ?? randomUUID();
}

function unlessEmpty(fields: object): object | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}
