import type * as Iam from "@aws-sdk/client-iam";
import { ACCOUNT_ID, formatArn, parseArn } from "../../../core/aws/arn.ts";
import { listTags } from "../../../core/aws/tags.ts";
import type { Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { keysFrom, type SomeKeys } from "../../../core/permissions/need.ts";
import type { ConditionKeys } from "../../../core/policies/request.ts";
import { Pacer } from "../../../core/time/slices.ts";
import { actorOf } from "../access/actor.ts";
import { type Decision, decide, type Policies } from "../access/decide.ts";
import { steadyKeys, tagValues, timeKeys } from "../access/keys.ts";
import { compileNamed, type NamedPolicy, type PolicySource } from "../access/policies.ts";
import { roleNameOf } from "../access/roles.ts";
import type { Serves } from "../context.ts";
import { check, page } from "../requests.ts";
import { noSuchEntity } from "../store.ts";

const MAX_LIST_CHARS = 131_072;
/** Each value of the context is compared with each of a condition, so their product must be bounded. */
const [MAX_CONTEXT_VALUES, MAX_CONTEXT_CHARS] = [200, 4096];

type Request = Input<Iam.SimulateCustomPolicyRequest> | Input<Iam.SimulatePrincipalPolicyRequest>;

interface Subject {
  principal: string;
  policies: Policies;
  /** The keys that the simulation knows without being told. */
  keys(resource: string): SomeKeys;
}

export const simulateCustomPolicy: Serves<"SimulateCustomPolicy"> = ({ clock }, input) => {
  const principal = input.CallerArn ?? formatArn("iam", "", "user/simulated");
  return simulate(input, { principal, policies: givenPolicies(input), keys: () => timeKeys(clock.nowMs()) });
};

export const simulatePrincipalPolicy: Serves<"SimulatePrincipalPolicy"> = async ({ db, clock, roles }, input, call) => {
  const { PolicySourceArn: arn } = input;
  check(["policySourceArn", arn, { min: 20, max: 2048 }]);
  if (parseArn(arn)?.service !== "iam")
    throw invalidInput(`Invalid Entity Arn: ${arn} is not a user, a group or a role.`);
  const role = roleNameOf(arn) === undefined ? undefined : await roles.of(arn, call.tx);
  if (!role?.id) throw noSuchEntity(`The entity ${arn} cannot be found.`);
  const given = givenPolicies(input);
  const policies = {
    ...given,
    identity: [...role.identity, ...given.identity],
    boundary: given.boundary ?? role.boundary,
  };
  const actor = actorOf({ ...call, principal: role.arn, source: undefined }, role, undefined);
  const tags = { principal: await listTags(call.tx ?? db, role.arn), resource: [] };
  const keys = (resource: string): SomeKeys => {
    const [steady, time] = [steadyKeys(actor, resource, call.region), timeKeys(clock.nowMs())];
    return (name) =>
      steady(name) ?? time(name) ?? (name.startsWith("aws:principaltag/") ? tagValues(tags, name) : undefined);
  };
  return simulate(input, { principal: input.CallerArn ?? actor.principal, policies, keys });
};

async function simulate(input: Request, subject: Subject): Promise<Iam.SimulatePolicyResponse> {
  const { ActionNames, ResourceArns = [], ContextEntries = [], ResourceOwner } = input;
  for (const action of ActionNames) check(["actionNames", action, { min: 3, max: 128 }]);
  for (const resource of ResourceArns) check(["resourceArns", resource, { min: 1, max: 2048 }]);
  if (
    ResourceOwner !== undefined &&
    !ResourceOwner.includes(ACCOUNT_ID) &&
    !subject.principal.includes(ResourceOwner.split(":")[4] ?? ResourceOwner)
  ) {
    throw new AwsError("UnsupportedOperation", "Millrace does not support simulations across accounts.");
  }
  const values = ContextEntries.flatMap(({ ContextKeyValues = [] }) => ContextKeyValues);
  if (values.length > MAX_CONTEXT_VALUES || values.join("").length > MAX_CONTEXT_CHARS)
    throw invalidInput(`A context can have ${MAX_CONTEXT_VALUES} values, with ${MAX_CONTEXT_CHARS} characters in all.`);
  const given = keysFrom(
    Object.fromEntries(
      ContextEntries.map(({ ContextKeyName = "", ContextKeyValues }) => [
        ContextKeyName.toLowerCase(),
        ContextKeyValues,
      ]),
    ),
  );
  const resources = ResourceArns.length > 0 ? ResourceArns : ["*"];
  const total = ActionNames.length * resources.length;
  const [positions, end] = await page<number>(input, String, (after, size) => {
    const first = after === "" ? 0 : Number(after) + 1;
    return Array.from({ length: Math.max(0, Math.min(size + 1, total - first)) }, (_, index) => first + index);
  });
  const EvaluationResults: Iam.EvaluationResult[] = [];
  const spellings = spellingsIn(subject.policies);
  const pacer = new Pacer();
  for (const position of positions) {
    if (pacer.isDue) await pacer.pause();
    const [action = "", resource = ""] = [
      ActionNames[Math.floor(position / resources.length)],
      resources[position % resources.length],
    ];
    EvaluationResults.push(evaluateOne(subject, action, resource, given, spellings));
  }
  return { EvaluationResults, ...end };
}

function evaluateOne(
  { principal, policies, keys: known }: Subject,
  action: string,
  resource: string,
  given: SomeKeys,
  spellings: Map<string, string>,
): Iam.EvaluationResult {
  const implied = known(resource);
  const missing = new Set<string>();
  const keys: ConditionKeys = (name) => {
    const values = given(name) ?? (name === "aws:securetransport" ? ["true"] : implied(name));
    if (!values || values.length === 0) missing.add(name);
    return values ?? [];
  };
  const request = { principal, action, resource, keys };
  const decision = decide(policies, request);
  const EvalDecision =
    decision.allows !== "no" ? "allowed" : decision.obstacle?.denial ? "explicitDeny" : "implicitDeny";
  const MatchedStatements = matchedBy(decision);
  const MissingContextValues = [...missing].map((name) => spellings.get(name) ?? name);
  const { boundary } = policies;
  const ofResource = {
    EvalResourceName: resource,
    EvalResourceDecision: EvalDecision,
    MatchedStatements,
    MissingContextValues,
  } as const;
  return {
    EvalActionName: action,
    EvalResourceName: resource,
    EvalDecision,
    MatchedStatements,
    MissingContextValues,
    PermissionsBoundaryDecisionDetail: boundary && {
      AllowedByPermissionsBoundary: decide({ identity: boundary }, request).allows !== "no",
    },
    ResourceSpecificResults: resource === "*" ? undefined : [ofResource],
  };
}

/** The statements that decided: those that deny, or else those that allow. */
function matchedBy({ allows, obstacle, statements }: Decision): Iam.Statement[] {
  if (allows === "no" && !obstacle?.denial) return [];
  return statements
    .filter(({ effect }) => effect === (allows === "no" ? "Deny" : "Allow"))
    .map(({ policy }) => ({ SourcePolicyId: policy.name, SourcePolicyType: policy.type }));
}

/** A key is asked for in lower case, and reported as the policies spell it in a condition or a variable. */
function spellingsIn(policies: Policies): Map<string, string> {
  const statements = Object.values(policies).flatMap((policy: NamedPolicy | undefined) => policy ?? []);
  const names = JSON.stringify(statements.map(({ source }) => source)).match(/[^"{},]+/g) ?? [];
  return new Map(names.reverse().map((name) => [name.toLowerCase(), name]));
}

function givenPolicies({
  PolicyInputList = [],
  PermissionsBoundaryPolicyInputList = [],
  ResourcePolicy,
}: Request): Policies {
  const all = [...PolicyInputList, ...PermissionsBoundaryPolicyInputList, ResourcePolicy ?? ""];
  check(["policyInputList", all.join(""), { max: MAX_LIST_CHARS, sensitive: true }]);
  const compileAll = (list: string, texts: string[]): NamedPolicy =>
    texts.flatMap((text, index) => compileGiven(text, { name: `${list}.${index + 1}`, type: "none" }));
  const boundaries = PermissionsBoundaryPolicyInputList;
  return {
    identity: compileAll("PolicyInputList", PolicyInputList),
    boundary: boundaries.length > 0 ? compileAll("PermissionsBoundaryPolicyInputList", boundaries) : undefined,
    resource:
      ResourcePolicy === undefined
        ? undefined
        : compileGiven(ResourcePolicy, { name: "ResourcePolicy", type: "resource" }),
  };
}

function compileGiven(text: string, source: PolicySource): NamedPolicy {
  return compileNamed(text, source, (reason) => invalidInput(`${source.name} has invalid content. ${reason}`));
}

function invalidInput(message: string): AwsError {
  return new AwsError("InvalidInputException", message);
}
