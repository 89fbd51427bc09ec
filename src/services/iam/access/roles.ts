import { ACCOUNT_ID, parseArn } from "../../../core/aws/arn.ts";
import { standInRoleId } from "../../../core/aws/credentials.ts";
import { Cache } from "../../../core/coordination/cache.ts";
import type { Reader, Tx } from "../../../core/database/types.ts";
import type { Core } from "../../../core/service.ts";
import { attachedPolicyArns } from "../attachments.ts";
import { findEntity } from "../store.ts";
import { compileStored, managedPolicy, type NamedPolicy, unreadable } from "./policies.ts";

/** Caches of this name are all emptied when a role or a policy changes. */
export const IAM_CACHE = "iam";

/** A role with its policies compiled. */
export interface Role {
  arn: string;
  name: string;
  /** Undefined for a role that does not exist. */
  id: string | undefined;
  /** Its ID, or one that stands in for that. */
  shownId: string;
  trust: NamedPolicy;
  identity: NamedPolicy;
  boundary: NamedPolicy | undefined;
}

/** The name of the role that a principal is, or is a session of. */
export function roleNameOf(principal: string): string | undefined {
  const [kind, ...path] = parseArn(principal)?.resource.split("/") ?? [];
  if (kind === "role") return path.at(-1);
  return kind === "assumed-role" ? path[0] : undefined;
}

export class Roles {
  readonly #cache: Cache<Role>;

  constructor(core: Core) {
    this.#cache = new Cache(core, IAM_CACHE);
  }

  /** By the ARN of the role or of one of its sessions. */
  async of(principal: string, tx?: Tx): Promise<Role> {
    return (await this.#cache.get(principal, (reader) => loadRole(reader, principal), tx)) as Role;
  }

  /** Call it in every transaction that changes a role or a policy. */
  changed(tx: Tx): void {
    this.#cache.invalidate(tx);
  }
}

async function loadRole(reader: Reader, principal: string): Promise<Role> {
  const name = roleNameOf(principal) ?? principal;
  const account = parseArn(principal)?.account;
  const stored = account === ACCOUNT_ID ? await findEntity(reader, "role", name) : undefined;
  if (!stored) {
    const policy = account === ACCOUNT_ID ? [] : unreadable({ name, type: "none" }, `the role ${principal}`);
    const arn = `arn:aws:iam::${account}:role/${name}`;
    // Another account's trust never does without the caller's own policies.
    const trust = policy.map((statement) => ({ ...statement, names: () => "account" as const }));
    return { arn, name, id: undefined, shownId: standInRoleId(name), trust, identity: policy, boundary: undefined };
  }
  const identity = stored.inlinePolicies.flatMap(({ name, document }) =>
    compileStored(document, { name, type: "role" }),
  );
  for (const arn of await attachedPolicyArns(reader, name)) identity.push(...(await managedPolicy(reader, arn)));
  return {
    arn: stored.arn,
    name: stored.name,
    id: stored.id,
    shownId: stored.id,
    trust: compileStored(stored.trustPolicy, { name: `trust policy of ${stored.name}`, type: "resource" }),
    identity,
    boundary: stored.boundaryArn ? await managedPolicy(reader, stored.boundaryArn) : undefined,
  };
}
