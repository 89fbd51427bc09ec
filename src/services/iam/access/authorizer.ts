// Decides which of AWS's denials are enforced here, by `--iam` and by where the caller and its target came from.
import { formatArn } from "../../../core/aws/arn.ts";
import type { Caller } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import type { IamPort } from "../../../core/permissions/authorize.ts";
import type { Need } from "../../../core/permissions/need.ts";
import type { Core } from "../../../core/service.ts";
import { type Actor, ASKS_ABOUT_SERVICES, actorOf, isService, resourceBehind } from "./actor.ts";
import { type Denial, Judge, type Ruling } from "./judge.ts";
import { type Origin, StackOrigins } from "./origins.ts";
import { ownerOf } from "./owners.ts";
import { Reporter } from "./reporter.ts";
import { type Roles, roleNameOf } from "./roles.ts";
import { accessDenied, explain, type LogicalIds, nameOf } from "./wording.ts";

/** What a rule and an API reach only with a role of the user's. */
const NEEDS_A_ROLE = new Map([
  ["events.amazonaws.com", /^(?:states|kinesis|firehose):|^events:InvokeApiDestination$/],
  ["apigateway.amazonaws.com", /^(?!lambda:Invoke)/],
]);
/** A mapping needs no permission to invoke its function, and a stack's notices go out with its deployer's. */
const UNCHECKED_SERVICES = new Set(["lambda.amazonaws.com", "cloudformation.amazonaws.com"]);
/** No service takes a longer one, but a request is judged before it is checked. */
const MAX_ARN_CHARS = 4096;

export class Authorizer implements IamPort {
  readonly #core: Core;
  readonly #roles: Roles;
  readonly #judge: Judge;
  readonly #origins: StackOrigins;
  readonly #reporter: Reporter;
  /** The rulings that were let through and spoken of, with the state of the stacks at that time. */
  readonly #letThrough = new WeakMap<Ruling, number>();

  constructor(core: Core, roles: Roles) {
    this.#core = core;
    this.#roles = roles;
    this.#judge = new Judge(core, roles);
    this.#origins = new StackOrigins(core);
    this.#reporter = new Reporter(core);
  }

  async userIdOf(caller: Caller): Promise<string> {
    const role = await this.#roles.of(caller.principal, caller.tx);
    const { principal } = actorOf(caller, role, undefined);
    return `${role.shownId}:${principal.slice(principal.lastIndexOf("/") + 1)}`;
  }

  async authorize(caller: Caller, needs: readonly Need[]): Promise<void> {
    const signer = this.#core.credentials.sessionOf(caller.sessionToken);
    const session = signer?.principalArn === caller.principal ? signer : undefined;
    if (session?.isUnchecked || UNCHECKED_SERVICES.has(caller.principal)) return;
    for (const given of needs) {
      if (!isAsked(caller, given.action)) continue;
      const need = /^(?:sts:|iam:PassRole$)/.test(given.action)
        ? await this.#onStoredRole(given, caller)
        : bounded(given);
      const ruling = await this.#judge.rule(caller, session, need);
      const { actor, denial, gaps } = ruling;
      const { generation } = this.#origins;
      if ((!denial && gaps.length === 0) || this.#letThrough.get(ruling) === generation) continue;
      if (denial) await this.#enforce(caller, actor, need, denial);
      for (const gap of gaps) await this.#noteGap(actor, need, gap, caller.tx);
      this.#letThrough.set(ruling, generation);
    }
  }

  /** A role is found by its name alone. So another path, case or account in its ARN must not change what is decided. */
  async #onStoredRole(given: Need, { tx }: Caller): Promise<Need> {
    const need = bounded(given);
    const name = roleNameOf(given.resource)?.slice(0, MAX_ARN_CHARS);
    const role = name ? await this.#roles.of(formatArn("iam", "", `role/${name}`), tx) : undefined;
    return role?.id ? { ...need, resource: role.arn } : need;
  }

  /** Throws the denial, or says why it is let through. */
  async #enforce(caller: Caller, actor: Actor, need: Need, denial: Denial): Promise<void> {
    const { role } = actor;
    const callers = [role?.arn, resourceBehind(actor)].filter((arn) => arn !== undefined);
    const parties = [...callers, need.resource];
    const origins = await this.#originsOf([...parties, denial.resource, denial.actor.role?.arn], caller.tx);
    const stacks = parties.flatMap((arn) => origins.get(arn) ?? []);
    const enforcesAll = this.#core.config.iam === "all";
    const reason = (): string => explain(denial, logicalIdsOf(origins));
    const excuse = (key: string, subject: string, why: string): void =>
      this.#reporter.noteOnce(key, subject, () => `AWS would deny this call, which is allowed as ${why}. ${reason()}`);
    const kind = `${callers.map(ownerOf)} ${denial.action}`;

    const legacy = stacks.find(({ isLegacy }) => isLegacy);
    if (legacy) {
      const line = `Permissions are not enforced in the stack ${legacy.stackName} until it is deployed again.`;
      return this.#reporter.noteOnce(`legacy ${legacy.stackName}`, "", () => line);
    }
    // Resources come up one by one, so a poller or a bucket may act before the policy that it needs is there.
    if (!actor.session && stacks.some(({ deployment }) => deployment)) {
      // A schedule first fires as it is made. It can wait for the answer, as it tries again.
      if (!actor.source?.includes(":scheduler:") || !(enforcesAll || origins.has(need.resource))) return;
      throw new AwsError("ServiceUnavailable", "Its stack's policies are still being deployed.", { status: 503 });
    }
    // An update changes a role's policies one by one, under functions that are running.
    if (stacks.some(({ deployment }) => deployment === "change")) {
      return excuse(`changing ${kind}`, "", "its stack is being changed");
    }
    if (enforcesAll || (callers.length > 0 && stacks.length === parties.length)) {
      this.#reporter.denied(caller, denial, reason());
      throw accessDenied(denial, need.action);
    }
    const why = "its caller and its target are not both from stacks";
    // A role that does not exist lacks everything, and one line says that.
    if (role && !role.id) excuse(role.arn, "", why);
    else excuse(kind, ownerOf(denial.resource), why);
  }

  async #noteGap(actor: Actor, { action }: Need, gap: string, tx: Tx | undefined): Promise<void> {
    const ids = logicalIdsOf(await this.#originsOf([actor.role?.arn, actor.source], tx));
    const line = (): string =>
      `${nameOf(actor, ids)} is allowed ${action}, though AWS may deny it: Millrace does not know ${gap}.`;
    this.#reporter.noteOnce(gap, actor.role?.arn ?? actor.principal, line);
  }

  /** Of those that a stack made. */
  async #originsOf(arns: (string | undefined)[], tx: Tx | undefined): Promise<Map<string, Origin>> {
    const origins = new Map<string, Origin>();
    for (const arn of new Set(arns)) {
      const origin = arn && (await this.#origins.of(ownerOf(arn), tx));
      if (origin) origins.set(arn, origin);
    }
    return origins;
  }
}

function isAsked(caller: Caller, action: string): boolean {
  if (isService(caller))
    return ASKS_ABOUT_SERVICES.test(action) || Boolean(NEEDS_A_ROLE.get(caller.principal)?.test(action));
  // A rule never uses its role for a log group.
  return !(action.startsWith("logs:") && caller.source?.includes(":events:"));
}

function bounded(need: Need): Need {
  return need.resource.length > MAX_ARN_CHARS ? { ...need, resource: need.resource.slice(0, MAX_ARN_CHARS) } : need;
}

function logicalIdsOf(origins: ReadonlyMap<string, Origin>): LogicalIds {
  return new Map([...origins].map(([arn, { logicalId }]) => [arn, logicalId]));
}
