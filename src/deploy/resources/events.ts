import { parseArn } from "../../core/aws/arn.ts";
import { parseObject } from "../../core/values/json.ts";
import { dig, listOf, type Properties, pick, recordOf, textOf, words } from "../values.ts";
import { removedItems, withResets } from "./changes.ts";
import { type Context, type Physical, physical, type ResourceType, type ResourceTypes, Skip } from "./type.ts";

const TARGET_SERVICES = words("events execute-api firehose kinesis lambda logs sns sqs states");

const idOf = (target: unknown): unknown => dig(target, "Id");

/** The bus may be given by its name or by its ARN. */
function busNameIn({ EventBusName = "default" }: Properties): string {
  return textOf(EventBusName).replace(/^arn:.*?:event-bus\//, "");
}

function describedRule(properties: Properties, Arn: string | undefined): Physical {
  const [bus, RuleName] = [busNameIn(properties), textOf(properties.Name)];
  return physical(bus === "default" ? RuleName : `${bus}|${RuleName}`, { Arn, RuleName });
}

function ruleInput(properties: Properties): Properties {
  return pick(properties, "Description EventBusName EventPattern Name RoleArn ScheduleExpression State");
}

function unservedService(target: unknown): string | undefined {
  const { service, resource } = parseArn(textOf(dig(target, "Arn"))) ?? {};
  // EventBridge's built-in targets, such as `target/create-snapshot`, are calls of EC2.
  if (service === "events" && resource?.startsWith("target/")) return "ec2";
  return service && !TARGET_SERVICES.includes(service) ? service : undefined;
}

const rule: ResourceType = {
  properties: "Description EventBusName EventPattern Name RoleArn ScheduleExpression State Tags Targets",
  attributes: "Arn RuleName",
  name: { property: "Name", maxLength: 64 },
  replacedBy: "EventBusName",
  leaf: true,
  hasPlace: ({ ScheduleExpression }) => ScheduleExpression != null,
  reduce(properties, skipPart, skippedIn) {
    const Targets = listOf(properties.Targets).filter((target) => !skippedIn(target));
    if (Targets.length === 0 || !skippedIn(properties.Targets)) return properties;
    for (const target of listOf(properties.Targets).filter(skippedIn))
      skipPart(`target ${textOf(idOf(target))}`, `It needs ${skippedIn(target)}, which is skipped.`);
    return { ...properties, Targets };
  },
  prepare(properties, { skipPart }) {
    const unserved = listOf(properties.Targets).filter(unservedService);
    if (unserved.length === 0) return properties;
    const reasonFor = (target: unknown): string => `Millrace does not serve its target, ${unservedService(target)}.`;
    const Targets = listOf(properties.Targets).filter((target) => !unserved.includes(target));
    if (Targets.length === 0) throw new Skip(reasonFor(unserved[0]));
    for (const target of unserved) skipPart(`target ${textOf(idOf(target))}`, reasonFor(target));
    return { ...properties, Targets };
  },
  create: async (properties, { cloud }) =>
    describedRule(properties, (await cloud.call("events", "PutRule", ruleInput(properties))).RuleArn),
  read: async ({ properties }, { cloud }) =>
    describedRule(properties, (await cloud.call("events", "DescribeRule", properties)).Arn),
  update: ({ properties }, _previous, { cloud }) => cloud.call("events", "PutRule", ruleInput(properties)),
  async configure({ properties }, previous, { cloud }) {
    const { Name: Rule, EventBusName } = properties;
    const Ids = removedItems(previous.Targets, properties.Targets, idOf).map(idOf);
    const Targets = listOf(properties.Targets);
    if (Ids.length > 0) await cloud.call("events", "RemoveTargets", { Rule, EventBusName, Ids });
    if (Targets.length > 0) await cloud.call("events", "PutTargets", { Rule, EventBusName, Targets });
  },
  tagged: ({ attributes }) => ["events", attributes.Arn],
  async delete({ properties: { Name, EventBusName } }, { cloud }) {
    const { Targets = [] } = await cloud.call("events", "ListTargetsByRule", { Rule: Name, EventBusName });
    const Ids = Targets.map(idOf);
    if (Ids.length > 0) await cloud.call("events", "RemoveTargets", { Rule: Name, EventBusName, Ids });
    await cloud.call("events", "DeleteRule", { Name, EventBusName });
  },
};

const bus: ResourceType = {
  properties: "DeadLetterConfig Description EventSourceName KmsKeyIdentifier LogConfig Name! Policy Tags",
  attributes: "Arn Name Policy",
  name: { property: "Name", maxLength: 256 },
  replacedBy: "EventSourceName",
  dispensable: "DeadLetterConfig KmsKeyIdentifier",
  prepare(properties) {
    if (properties.EventSourceName) throw new Skip("Millrace does not serve partner event sources.");
    return properties;
  },
  async create({ Tags: _tags, ...properties }, { cloud }) {
    const { EventBusArn: Arn } = await cloud.call("events", "CreateEventBus", properties);
    return physical(textOf(properties.Name), { Arn, Name: textOf(properties.Name), Policy: textOf(properties.Policy) });
  },
  async read({ properties }, { cloud }) {
    const { Arn, Name, Policy = "" } = await cloud.call("events", "DescribeEventBus", properties);
    return physical(Name, { Arn, Name, Policy });
  },
  update: ({ properties }, _previous, { cloud }) => cloud.call("events", "UpdateEventBus", properties),
  async configure({ id: EventBusName, properties: { Policy } }, previous, { cloud }) {
    if (Policy) await cloud.call("events", "PutPermission", { EventBusName, Policy });
    else if (previous.Policy)
      await cloud.call("events", "RemovePermission", { EventBusName, RemoveAllPermissions: true });
  },
  tagged: ({ attributes }) => ["events", attributes.Arn],
  delete: ({ id: Name }, { cloud }) => cloud.call("events", "DeleteEventBus", { Name }),
};

/** PutPermission takes a whole policy or one simple statement, so any other statement is merged in here. */
async function putStatement(properties: Properties, { cloud }: Context): Promise<unknown> {
  const { EventBusName, Statement: given, StatementId: Sid } = properties;
  if (!given) return cloud.call("events", "PutPermission", properties);
  const { Policy = "{}" } = await cloud.call("events", "DescribeEventBus", { Name: EventBusName });
  const others = listOf(parseObject(Policy)?.Statement).filter((statement) => dig(statement, "Sid") !== Sid);
  const Statement = [...others, { ...recordOf(parseObject(textOf(given))), Sid }];
  return cloud.call("events", "PutPermission", { EventBusName, Policy: { Version: "2012-10-17", Statement } });
}

const busPolicy: ResourceType = {
  properties: "Action Condition EventBusName Principal Statement StatementId!",
  attributes: "Id",
  replacedBy: "EventBusName StatementId",
  leaf: true,
  async create(properties, context) {
    await putStatement(properties, context);
    const Id = `${busNameIn(properties)}|${textOf(properties.StatementId)}`;
    return physical(Id, { Id });
  },
  update: ({ properties }, _previous, context) => putStatement(properties, context),
  delete: ({ properties }, { cloud }) => cloud.call("events", "RemovePermission", properties),
};

const ARCHIVE_DEFAULTS = { Description: "", EventPattern: "", KmsKeyIdentifier: "", RetentionDays: 0 };

function describedArchive(
  { ArchiveName }: Properties,
  { ArchiveArn: Arn }: { ArchiveArn?: string | undefined },
): Physical {
  return physical(textOf(ArchiveName), { Arn, ArchiveName: textOf(ArchiveName) });
}

const archive: ResourceType = {
  properties: "ArchiveName Description EventPattern KmsKeyIdentifier RetentionDays SourceArn!",
  attributes: "ArchiveName Arn",
  name: { property: "ArchiveName", maxLength: 48 },
  replacedBy: "SourceArn",
  holds: "events",
  dispensable: "KmsKeyIdentifier",
  async create(properties, { cloud }) {
    const input = { ...properties, EventSourceArn: properties.SourceArn };
    return describedArchive(properties, await cloud.call("events", "CreateArchive", input));
  },
  read: async ({ properties }, { cloud }) =>
    describedArchive(properties, await cloud.call("events", "DescribeArchive", properties)),
  update: ({ properties }, previous, { cloud }) =>
    cloud.call("events", "UpdateArchive", { RetentionDays: 0, ...withResets(properties, previous, ARCHIVE_DEFAULTS) }),
  delete: ({ id: ArchiveName }, { cloud }) => cloud.call("events", "DeleteArchive", { ArchiveName }),
};

export const EVENTS_TYPES: ResourceTypes = {
  "AWS::Events::Archive": archive,
  "AWS::Events::EventBus": bus,
  "AWS::Events::EventBusPolicy": busPolicy,
  "AWS::Events::Rule": rule,
};
