import type * as V1 from "@aws-sdk/client-api-gateway";
import { entry, without } from "../../../gateway/maps.ts";
import { METHODS } from "../../../gateway/paths.ts";
import { checkAccessLog, checkStageVariables } from "../../../gateway/stages.ts";
import { withTags } from "../../../gateway/tags.ts";
import { addStage } from "../edits.ts";
import { settingsKey } from "../live.ts";
import { requireStage, type Stage } from "../model.ts";
import { applyPatch, checkPatchCount, type Patchable, pathParts } from "../patch.ts";
import { changing, reading } from "./on-api.ts";

const PATCHABLE: Patchable = {
  deploymentId: "text",
  description: "text",
  variables: "texts",
  tracingEnabled: "boolean",
  cacheClusterEnabled: "boolean",
  cacheClusterSize: "text",
  accessLogSettings: { destinationArn: "text", format: "text" },
};

/** A method's settings have one name in a patch, and another in the stage's description. */
const METHOD_SETTINGS = new Map<string, [keyof V1.MethodSetting, Patchable[string]]>([
  ["throttling/rateLimit", ["throttlingRateLimit", "number"]],
  ["throttling/burstLimit", ["throttlingBurstLimit", "number"]],
  ["metrics/enabled", ["metricsEnabled", "boolean"]],
  ["logging/loglevel", ["loggingLevel", "text"]],
  ["logging/dataTrace", ["dataTraceEnabled", "boolean"]],
  ["caching/enabled", ["cachingEnabled", "boolean"]],
  ["caching/ttlInSeconds", ["cacheTtlInSeconds", "number"]],
  ["caching/dataEncrypted", ["cacheDataEncrypted", "boolean"]],
  ["caching/requireAuthorizationForCacheControl", ["requireAuthorizationForCacheControl", "boolean"]],
  ["caching/unauthorizedCacheControlHeaderStrategy", ["unauthorizedCacheControlHeaderStrategy", "text"]],
]);

export const createStage = changing<"CreateStage">(async (api, fields, { core, apis }, call) => {
  await apis.requireDeployment(api.id, fields.deploymentId, call);
  return describe(addStage(api, { ...fields, tags: withTags({}, fields.tags) }, core.clock.nowMs()));
});

export const getStage = reading<"GetStage">((api, input) => describe(requireStage(api, input.stageName)));

export const getStages = reading<"GetStages">(({ stages }, { deploymentId }) => ({
  item: stages.filter((stage) => !deploymentId || stage.deploymentId === deploymentId).map(describe),
}));

export const updateStage = changing<"UpdateStage">(async (api, input, { core, apis }, call) => {
  const stage = requireStage(api, input.stageName);
  checkPatchCount(input.patchOperations);
  for (const patch of input.patchOperations ?? []) patchStage(stage, patch);
  await apis.requireDeployment(api.id, stage.deploymentId ?? "", call);
  checkStageVariables(stage.variables);
  checkAccessLog(stage.accessLogSettings?.destinationArn, stage.accessLogSettings?.format);
  stage.updatedMs = core.clock.nowMs();
  return describe(stage);
});

export const deleteStage = changing<"DeleteStage">((api, input) => {
  api.stages.splice(api.stages.indexOf(requireStage(api, input.stageName)), 1);
});

/** A method's settings are at `/<resource path>/<method>/<group>/<name>`, with stars for all methods. */
function patchStage(stage: Stage, patch: V1.PatchOperation): void {
  const parts = pathParts(patch);
  const keyOf = (place: string[]): string => settingsKey(place.slice(0, -1).join("/"), place.at(-1) ?? "");
  const [member, kind] = METHOD_SETTINGS.get(parts.slice(-2).join("/")) ?? [];
  if (member && kind && parts.length >= 4) {
    const key = keyOf(parts.slice(0, -2));
    const settings = entry(stage.methodSettings, key) ?? {};
    applyPatch(settings, { [member]: kind }, [member], patch);
    stage.methodSettings = { ...stage.methodSettings, [key]: settings };
  } else if (patch.op === "remove" && parts[0] !== "variables" && ["*", ...METHODS].includes(parts.at(-1) ?? "")) {
    stage.methodSettings = without(stage.methodSettings, keyOf(parts));
  } else {
    applyPatch(stage, PATCHABLE, parts, patch);
  }
}

function describe({ createdMs, updatedMs, ...stage }: Stage): V1.Stage {
  return {
    ...stage,
    cacheClusterStatus: "NOT_AVAILABLE",
    createdDate: new Date(createdMs),
    lastUpdatedDate: new Date(updatedMs),
  };
}
