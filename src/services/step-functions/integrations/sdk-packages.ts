// The AWS SDK's client packages, through which tasks call the services that are forwarded. They are looked for among
// Millrace's own dependencies and then the user's project's, and each loads on first use.
import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as Schemas from "@smithy/core/schema";
import { type SdkExports, sdkServiceName } from "../../../core/calls/forwarded-clients.ts";
import { packageFile } from "../../../core/machine/package-files.ts";
import type { Member, OperationModel, Shape, Structure } from "../../../wire/model.ts";

const load = createRequire(import.meta.url);
/** The first item of a schema that describes an operation. */
const OPERATION = 9;

type Schema = Schemas.NormalizedSchema;
type SchemaReference = Parameters<typeof Schemas.NormalizedSchema.of>[0];

export class SdkPackage {
  /** The service as the SDK's classes name it, such as `DynamoDB`. */
  readonly name: string;
  readonly exports: SdkExports;
  /** By schema, since a structure may contain itself. */
  readonly #structures = new Map<unknown, Structure>();

  constructor(exports: SdkExports) {
    this.exports = exports;
    this.name = sdkServiceName(exports);
  }

  listsError(name: string): boolean {
    return Object.hasOwn(this.exports, `${name}$`);
  }

  operation(name: string): OperationModel | undefined {
    const schema = this.exports[`${name}$`];
    if (!Array.isArray(schema) || schema[0] !== OPERATION) return undefined;
    const { NormalizedSchema }: typeof Schemas = load("@smithy/core/schema");
    const structure = (reference: SchemaReference): Structure => this.#structureOf(NormalizedSchema.of(reference));
    return { name, input: structure(schema[4]), output: structure(schema[5]) };
  }

  #shapeOf(schema: Schema): Shape {
    if (schema.isStructSchema() || schema.isUnitSchema()) return this.#structureOf(schema);
    if (schema.isListSchema()) return { kind: "list", shape: this.#shapeOf(schema.getValueSchema()) };
    if (schema.isMapSchema()) return { kind: "map", shape: this.#shapeOf(schema.getValueSchema()) };
    if (schema.isBlobSchema()) return { kind: "blob" };
    if (schema.isTimestampSchema()) return { kind: "timestamp" };
    if (schema.isStringSchema()) return { kind: "string" };
    if (schema.isBooleanSchema()) return { kind: "boolean" };
    return { kind: schema.isDocumentSchema() ? "document" : "number" };
  }

  #structureOf(schema: Schema): Structure {
    const key = schema.getSchema();
    const known = this.#structures.get(key);
    if (known) return known;
    const members: Member[] = [];
    const structure: Structure = { kind: "structure", members, events: schema.isStreaming() || undefined };
    this.#structures.set(key, structure);
    // The SDK lists the required members first, and then says how many they are. It fills in idempotency tokens itself.
    const requiredCount = Array.isArray(key) ? Number(key.at(6) ?? 0) : 0;
    for (const [name, member] of schema.structIterator()) {
      const required = members.length < requiredCount && !member.isIdempotencyToken();
      members.push({ name, shape: this.#shapeOf(member), required: required || undefined });
    }
    return structure;
  }
}

// Constant data, so servers in one process may share it.
let folders: Map<string, string> | undefined;
const loaded = new Map<string, SdkPackage | undefined>();

/** By the service's name in a Resource ARN, which is the package's without its hyphens. */
function findPackageFolders(): Map<string, string> {
  const found = new Map<string, string>();
  const roots = [packageFile(), process.cwd()].flatMap(
    (start) => createRequire(join(start, "package.json")).resolve.paths("@aws-sdk") ?? [],
  );
  for (const scope of roots.map((root) => join(root, "@aws-sdk")).filter(existsSync)) {
    for (const name of readdirSync(scope).filter((one) => one.startsWith("client-"))) {
      const service = name.slice("client-".length).replaceAll("-", "");
      if (!found.has(service)) found.set(service, join(scope, name));
    }
  }
  return found;
}

export function sdkPackage(service: string): SdkPackage | undefined {
  folders ??= findPackageFolders();
  const folder = folders.get(service);
  if (folder && !loaded.has(service)) {
    const sdk = new SdkPackage(load(folder));
    // Older versions of the SDK have no schemas.
    loaded.set(service, Object.keys(sdk.exports).some((name) => name.endsWith("$")) ? sdk : undefined);
  }
  return loaded.get(service);
}
