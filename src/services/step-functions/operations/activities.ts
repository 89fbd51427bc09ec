import type * as Api from "@aws-sdk/client-sfn";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import { deleteTags } from "../../../core/aws/tags.ts";
import { Doorbell } from "../../../core/coordination/doorbell.ts";
import type { Reader } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Context, Serves } from "../context.ts";
import { toJson } from "../language/json.ts";
import { activityArn, checkName, readArn } from "../requests/arns.ts";
import { acceptEncryption, addTags, readPaging } from "../requests/checks.ts";
import { activityTopic, tell } from "../standard/tasks.ts";
import * as store from "../store/activities.ts";
import { hasActivityTask, lockOldestForActivity } from "../store/tasks.ts";

const LONG_POLL_MS = 60_000;
/** Behind the signals, which can be lost. */
const SLOW_POLL_MS = 2000;

async function requireActivity(reader: Reader, arn: string, region: string): Promise<store.ActivityRow> {
  const activity = await store.findActivity(reader, region, readArn(arn, "activityArn", region, "activity").name);
  if (activity && activityArn(region, activity.name) === arn) return activity;
  throw new AwsError("ActivityDoesNotExist", `Activity Does Not Exist: '${arn}'`);
}

export const createActivity: Serves<"CreateActivity"> = ({ db, clock }, input, call) => {
  const { name } = input;
  checkName(name);
  const arn = activityArn(call.region, name);
  const encryption = JSON.stringify(acceptEncryption(input.encryptionConfiguration));
  return db.transact(async (tx) => {
    if (await store.insertActivity(tx, call.region, { name, encryption, created_ms: clock.nowMs() }))
      await addTags(tx, arn, input.tags);
    const activity = await requireActivity(tx, arn, call.region);
    if (activity.encryption !== encryption)
      throw new AwsError("ActivityAlreadyExists", `Activity Already Exists: '${arn}'`);
    return { activityArn: arn, creationDate: new Date(activity.created_ms) };
  }, call.tx);
};

export const describeActivity: Serves<"DescribeActivity"> = async ({ db }, { activityArn }, { region, tx }) => {
  const { name, created_ms, encryption } = await requireActivity(tx ?? db, activityArn, region);
  return { activityArn, name, creationDate: new Date(created_ms), encryptionConfiguration: JSON.parse(encryption) };
};

export const deleteActivity: Serves<"DeleteActivity"> = async ({ db }, input, call) => {
  const { name } = readArn(input.activityArn, "activityArn", call.region, "activity");
  if (activityArn(call.region, name) !== input.activityArn) return;
  await db.transact(async (tx) => {
    await store.deleteActivity(tx, call.region, name);
    await deleteTags(tx, input.activityArn);
  }, call.tx);
};

export const listActivities: Serves<"ListActivities"> = async ({ db }, input, { region, tx }) => {
  const { size, key } = readPaging<[string]>(input, [""]);
  const rows = await store.listActivities(tx ?? db, region, key[0], size + 1);
  const { items, nextToken } = toPage(rows, size, ({ name }) => [name]);
  const activities = items.map(({ name, created_ms }) => ({
    activityArn: activityArn(region, name),
    name,
    creationDate: new Date(created_ms),
  }));
  return { activities, nextToken };
};

async function takeTask(
  context: Context,
  arn: string,
  workerName: string | undefined,
): Promise<Api.GetActivityTaskOutput | undefined> {
  if (!(await hasActivityTask(context.db, arn))) return undefined;
  return context.db.transact(async (tx) => {
    const task = await lockOldestForActivity(tx, arn);
    if (!task?.request) return undefined;
    await tell(context, tx, { ...task, stage: "waiting" }, { startedMs: context.clock.nowMs(), workerName });
    return { taskToken: task.token, input: task.request.text ?? toJson(task.request.parameters) };
  });
}

export const getActivityTask: Serves<"GetActivityTask"> = async (context, { activityArn, workerName }, call) => {
  checkConstraints([["workerName", workerName, { min: 1, max: 80 }]]);
  await requireActivity(context.db, activityArn, call.region);
  const endMs = performance.now() + LONG_POLL_MS;
  const bell = new Doorbell(context.clock, [call.hangUp(), context.stopping]);
  const stopListening = context.signals.on(activityTopic(activityArn), bell.ring);
  try {
    while (performance.now() < endMs && !bell.closed) {
      const task = await takeTask(context, activityArn, workerName);
      if (task) return task;
      await bell.wait({ realMs: Math.min(SLOW_POLL_MS, endMs - performance.now()) });
    }
    return {};
  } finally {
    stopListening();
  }
};
