import { getAtt } from "../template/intrinsics.ts";
import { withOriginOf } from "../template/location.ts";
import type { Resource } from "../template/stack.ts";
import { isTrue, type Properties, recordOf, withoutNulls } from "../values.ts";

export interface SamContext {
  globals: Properties;
  stackName: string;
  region: string;
  /** Reads a YAML or JSON file of the project. */
  include(path: string): unknown;
}

/** An entry in the `Events` of a function or state machine. */
export interface SamEvent {
  /** The owner, placed at the event's lines and with its name at the end of the logical ID. */
  source: Resource;
  properties: Properties;
  /** The ARN that the event goes to. */
  target: unknown;
  startsWorkflow: boolean;
  /** The owner's, if it passes them on. */
  tags: Properties;
}

/** An event that becomes part of its API's definition. */
export interface ApiEvent extends SamEvent {
  kind: "Api" | "HttpApi";
}

/** Turns an API into plain resources, once its events are written into its definition. */
export type ExpandApi = (api: Resource, definition: Properties, expansion: Expansion, events: ApiEvent[]) => void;

/** Collects the plain resources that SAM's resources stand for. Their logical IDs are SAM's, as templates use them. */
export class Expansion {
  readonly context: SamContext;
  /** The template's own resources. */
  readonly written: readonly Resource[];
  readonly resources: Resource[] = [];
  /** Such as `Function.Alias`, to the logical ID that it means. */
  readonly shorthands = new Map<string, string>();
  readonly apiEvents: ApiEvent[] = [];
  readonly bucketEvents: SamEvent[] = [];

  constructor(written: readonly Resource[], context: SamContext) {
    this.written = written;
    this.context = context;
  }

  /** Adds the resource that takes the place of `source`. */
  replace(source: Resource, type: string, properties: Properties, more: Partial<Resource> = {}): void {
    const placed = withOriginOf(source.properties, withoutNulls(properties));
    this.resources.push({ ...source, type, properties: placed, ...more });
  }

  /** Adds a further resource, which has the deletion policies of `source`, and its logical ID with a suffix. */
  add(source: Resource, suffix: string, type: string, properties: Properties, more: Partial<Resource> = {}): string {
    const logicalId = `${source.logicalId}${suffix}`;
    this.replace(source, type, properties, { logicalId, metadata: {}, warnings: [], ...more });
    return logicalId;
  }

  /** Adds a resource without properties, which several sources may share. */
  addOnce(source: Resource, suffix: string, type: string, more: Partial<Resource> = {}): string {
    const logicalId = `${source.logicalId}${suffix}`;
    const exists = this.resources.some((resource) => resource.logicalId === logicalId && resource.type === type);
    return exists ? logicalId : this.add(source, suffix, type, {}, { dependsOn: [], ...more });
  }

  /** Gives the role's ARN. `roles.ts` adds its policies. It waits for nothing, as its source may wait for it. */
  addRole(source: Resource, service: string, Tags?: Properties[]): Properties {
    const Statement = [{ Effect: "Allow", Principal: { Service: [service] }, Action: ["sts:AssumeRole"] }];
    const { AssumeRolePolicyDocument: trust, RolePath: Path } = source.properties;
    const role = { AssumeRolePolicyDocument: trust ?? { Version: "2012-10-17", Statement }, Path, Tags };
    return getAtt(this.add(source, "Role", "AWS::IAM::Role", role, { dependsOn: [] }), "Arn");
  }
}

/** The tags that a resource passes on to what SAM generates for it. */
export function propagatedTags({ properties }: Resource): Properties {
  return isTrue(properties.PropagateTags) ? recordOf(properties.Tags) : {};
}

export function tagList(tags: unknown): Properties[] {
  return Object.entries(recordOf(tags)).map(([Key, Value]) => ({ Key, Value: Value ?? "" }));
}
