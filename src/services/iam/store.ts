import { deleteTags } from "../../core/aws/tags.ts";
import type { Call } from "../../core/calls/call.ts";
import type { Reader, SqlValue, Tx } from "../../core/database/types.ts";
import { AwsError } from "../../core/errors.ts";
import type { IamContext } from "./context.ts";

export interface Entity {
  name: string;
  id: string;
  arn: string;
  path: string;
  description: string | undefined;
  createdMs: number;
}

export interface StoredRole extends Entity {
  trustPolicy: string;
  maxSessionSeconds: number;
  boundaryArn: string | undefined;
  inlinePolicies: { name: string; document: string }[];
}

export interface StoredPolicy extends Entity {
  versions: { id: string; document: string; createdMs: number }[];
  defaultVersionId: string;
  lastVersionNumber: number;
}

interface Entities {
  role: StoredRole;
  policy: StoredPolicy;
}

/** A role is referred to by its name, and a policy by its ARN. */
export type Kind = keyof Entities;

export function keyOf(nameOrArn: string): string {
  return nameOrArn.slice(nameOrArn.lastIndexOf("/") + 1).toLowerCase();
}

export function noSuchEntity(message: string): AwsError {
  return new AwsError("NoSuchEntityException", message);
}

export async function selectDocuments<Item>(reader: Reader, sql: string, ...values: SqlValue[]): Promise<Item[]> {
  return (await reader.all<{ document: string }>(sql, ...values)).map(({ document }) => JSON.parse(document) as Item);
}

export async function findEntity<K extends Kind>(
  reader: Reader,
  kind: K,
  reference: string,
): Promise<Entities[K] | undefined> {
  const sql = "SELECT document FROM iam_entities WHERE kind = ? AND key = ?";
  const [entity] = await selectDocuments<Entities[K]>(reader, sql, kind, keyOf(reference));
  return (kind === "role" ? entity?.name : entity?.arn)?.toLowerCase() === reference.toLowerCase() ? entity : undefined;
}

export async function requireEntity<K extends Kind>(reader: Reader, kind: K, reference: string): Promise<Entities[K]> {
  const entity = await findEntity(reader, kind, reference);
  if (entity) return entity;
  throw noSuchEntity(
    kind === "role"
      ? `The role with name ${reference} cannot be found.`
      : `Policy ${reference} does not exist or is not attachable.`,
  );
}

/** Changes are rare and may span a role and a policy, so they all take turns. */
export function withEntity<K extends Kind, Result>(
  { db, roles }: IamContext,
  call: Call,
  [kind, reference]: [K, string],
  body: (entity: Entities[K], tx: Tx) => Result | Promise<Result>,
): Promise<Result> {
  return db.transact(async (tx) => {
    await tx.lock("iam");
    const entity = await requireEntity(tx, kind, reference);
    const result = await body(entity, tx);
    const sql = "UPDATE iam_entities SET document = ? WHERE kind = ? AND key = ?";
    await tx.run(sql, JSON.stringify(entity), kind, keyOf(reference));
    roles.changed(tx);
    return result;
  }, call.tx);
}

export async function insertEntity<K extends Kind>(tx: Tx, kind: K, entity: Entities[K]): Promise<void> {
  const sql = "INSERT INTO iam_entities (kind, key, path, document) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
  if ((await tx.run(sql, kind, keyOf(entity.name), entity.path, JSON.stringify(entity))) > 0) return;
  const messages = {
    role: `Role with name ${entity.name} already exists.`,
    policy: `A policy called ${entity.name} already exists. Duplicate names are not allowed.`,
  };
  throw new AwsError("EntityAlreadyExistsException", messages[kind]);
}

export async function deleteEntity(tx: Tx, kind: Kind, { name, arn }: Entity): Promise<void> {
  await tx.run("DELETE FROM iam_entities WHERE kind = ? AND key = ?", kind, keyOf(name));
  await deleteTags(tx, arn);
}

export function listEntities<K extends Kind>(
  reader: Reader,
  kind: K,
  { pathPrefix = "/", after, size }: { pathPrefix: string | undefined; after: string; size: number },
): Promise<Entities[K][]> {
  const sql =
    "SELECT document FROM iam_entities WHERE kind = ? AND key > ? AND path >= ? AND path < ? ORDER BY key LIMIT ?";
  return selectDocuments(reader, sql, kind, after, pathPrefix, `${pathPrefix}\uffff`, size + 1);
}
