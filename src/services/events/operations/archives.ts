import { randomUUID } from "node:crypto";
import type * as Events from "@aws-sdk/client-eventbridge";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { withoutByteOrderMark } from "../../../core/values/json.ts";
import { type Archive, archiveArn, archives, sweepAt } from "../archives/store.ts";
import { busArn, buses } from "../buses/store.ts";
import type { EventsContext, Serves } from "../context.ts";
import { alreadyExists, invalid } from "../errors.ts";
import { busAt, DESCRIPTION_LIMITS, NAME_LIMITS, pageRequest, resourceNamed } from "../requests.ts";
import type { ResourceName } from "../resource-store.ts";
import { beginRuleChange } from "../rules/changes.ts";
import { checkPattern } from "../rules/pattern.ts";
import { findRule, type RuleName, removeRule, saveRule } from "../rules/store.ts";

const ARCHIVE_NAME_LIMITS = { ...NAME_LIMITS, max: 48 };

export const createArchive: Serves<"CreateArchive"> = async (context, input, call) => {
  const { db, clock } = context.core;
  const archive: Archive = {
    ...archiveNamed(input, call),
    ...settingsIn(input),
    id: randomUUID(),
    bus: busAt(input.EventSourceArn, "EventSourceArn", call).name,
    createdMs: clock.nowMs(),
    eventCount: 0,
    bytes: 0,
  };
  await db.transact(async (tx) => {
    await saveManagedRule(context, tx, archive);
    await archives.create(tx, archive);
  }, call.tx);
  return describe(archive);
};

export const updateArchive: Serves<"UpdateArchive"> = (context, input, call) => {
  const { core } = context;
  const id = archiveNamed(input, call);
  if ((input.EventPattern ?? input.RetentionDays ?? input.Description ?? input.KmsKeyIdentifier) === undefined) {
    throw invalid("At least one of EventPattern, RetentionDays or Description must be provided.");
  }
  return core.db.transact(async (tx) => {
    const before = await archives.requireLocked(tx, id);
    const archive = { ...before, ...settingsIn(input, before) };
    await saveManagedRule(context, tx, archive);
    await archives.save(tx, archive);
    await sweepAt(core, tx, archive, core.clock.nowMs());
    return describe(archive);
  }, call.tx);
};

export const describeArchive: Serves<"DescribeArchive"> = async ({ core }, input, call) => {
  return describe(await archives.require(call.tx ?? core.db, archiveNamed(input, call)));
};

export const listArchives: Serves<"ListArchives"> = async ({ core }, input, call) => {
  const { EventSourceArn, State = "ENABLED" } = input;
  const [reader, request] = [call.tx ?? core.db, pageRequest(input, call, ARCHIVE_NAME_LIMITS)];
  const bus =
    EventSourceArn === undefined
      ? undefined
      : await buses.require(reader, busAt(EventSourceArn, "EventSourceArn", call));
  const wants = (archive: Archive): boolean => State === "ENABLED" && (!bus || archive.bus === bus.name);
  const { items, nextToken } = await archives.page(reader, request, wants);
  return { Archives: items.map(describe), NextToken: nextToken };
};

export const deleteArchive: Serves<"DeleteArchive"> = (context, input, call) => {
  const { core } = context;
  return core.db.transact(async (tx) => {
    const archive = await archives.requireLocked(tx, archiveNamed(input, call));
    const rule = managedRuleOf(archive);
    if ((await findRule(tx, rule))?.archive) {
      await beginRuleChange(context, tx, rule);
      await removeRule(tx, rule);
    }
    await archives.remove(tx, archive);
    await sweepAt(core, tx, archive, core.clock.nowMs());
  }, call.tx);
};

function archiveNamed({ ArchiveName }: { ArchiveName: string }, call: Call): ResourceName {
  return resourceNamed("archiveName", ArchiveName, call, ARCHIVE_NAME_LIMITS);
}

type Settings = Pick<Archive, "description" | "pattern" | "kmsKey" | "retentionDays">;

/** What the request leaves out stays as it was. */
function settingsIn(input: Events.UpdateArchiveRequest, before?: Settings): Settings {
  const {
    Description: description = before?.description,
    EventPattern = before?.pattern ?? "",
    KmsKeyIdentifier: kmsKey = before?.kmsKey,
    RetentionDays: retentionDays = before?.retentionDays ?? 0,
  } = input;
  checkConstraints([
    ["description", description, DESCRIPTION_LIMITS],
    ["kmsKeyIdentifier", kmsKey, { max: 2048 }],
    ["retentionDays", retentionDays, { min: 0 }],
  ]);
  const pattern = withoutByteOrderMark(EventPattern) || undefined;
  if (pattern) checkPattern(pattern);
  return { description, pattern, kmsKey: kmsKey || undefined, retentionDays };
}

function managedRuleOf({ region, bus, name }: Archive): RuleName {
  return { region, bus, name: `Events-Archive-${name}` };
}

async function saveManagedRule(context: EventsContext, tx: Tx, archive: Archive): Promise<void> {
  const id = managedRuleOf(archive);
  await beginRuleChange(context, tx, id);
  const existing = await findRule(tx, id);
  if (existing && !existing.archive) throw alreadyExists("Rule", id.name);
  // Replayed events are in the archive already. The pattern is extended as text, so that its numbers keep their digits.
  const own = archive.pattern ? `${archive.pattern.trimEnd().slice(0, -1)},` : "{";
  const pattern = `${own}"replay-name":[{"exists":false}]}`;
  await saveRule(tx, { ...id, pattern, state: "ENABLED", anchorMs: archive.createdMs, archive: archive.name });
}

function describe(archive: Archive): Events.DescribeArchiveResponse {
  return {
    ArchiveArn: archiveArn(archive),
    ArchiveName: archive.name,
    EventSourceArn: busArn({ ...archive, name: archive.bus }),
    Description: archive.description,
    EventPattern: archive.pattern,
    KmsKeyIdentifier: archive.kmsKey,
    State: "ENABLED",
    RetentionDays: archive.retentionDays,
    SizeBytes: archive.bytes,
    EventCount: archive.eventCount,
    CreationTime: new Date(archive.createdMs),
  };
}
