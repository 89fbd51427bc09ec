import type * as V2 from "@aws-sdk/client-apigatewayv2";
import type { Input } from "../../../core/calls/call.ts";
import { without } from "../../../gateway/maps.ts";
import { badRequest, check, checkQuota, conflict } from "../../../gateway/requests.ts";
import { checkAccessLog, checkStageVariables } from "../../../gateway/stages.ts";
import type { CallInTx } from "../../../gateway/store.ts";
import { withTags } from "../../../gateway/tags.ts";
import { type HttpApi, type HttpApiContext, listed, requireStage, type Stage } from "../model.ts";
import { changing, deployAutomatically, reading } from "./on-api.ts";

const MAX_STAGES = 10;

type StageFields = Input<Omit<V2.UpdateStageRequest, "ApiId">>;

export const createStage = changing<"CreateStage">((api, { Tags, ...fields }, context, call) => {
  const { StageName } = fields;
  if (!/^(?:\$default|[\w-]{1,128})$/.test(StageName))
    throw badRequest("Stage name only allows a-zA-Z0-9_- or $default");
  if (api.stages.some((one) => one.StageName === StageName)) throw conflict("Stage already exists");
  const createdMs = context.core.clock.nowMs();
  const stage: Stage = { StageName, AutoDeploy: false, Tags: withTags({}, Tags), createdMs, updatedMs: createdMs };
  api.stages.push(stage);
  checkQuota(api.stages, MAX_STAGES, "Stages");
  return applyFields(context, call, api, stage, fields);
});

export const updateStage = changing<"UpdateStage">((api, fields, context, call) =>
  applyFields(context, call, api, requireStage(api, fields.StageName), fields),
);

export const getStage = reading<"GetStage">((api, input) => describe(requireStage(api, input.StageName)));

export const getStages = reading<"GetStages">((api, input) =>
  listed(input, api.stages.map(describe), ({ StageName = "" }) => StageName),
);

export const deleteStage = changing<"DeleteStage">((api, input) => {
  api.stages.splice(api.stages.indexOf(requireStage(api, input.StageName)), 1);
});

export const deleteAccessLogSettings = changing<"DeleteAccessLogSettings">((api, input) => {
  requireStage(api, input.StageName).AccessLogSettings = undefined;
});

export const deleteRouteSettings = changing<"DeleteRouteSettings">((api, input) => {
  const stage = requireStage(api, input.StageName);
  stage.RouteSettings = without(stage.RouteSettings, input.RouteKey);
});

async function applyFields(
  context: HttpApiContext,
  call: CallInTx,
  api: HttpApi,
  stage: Stage,
  fields: StageFields,
): Promise<V2.Stage> {
  const startsAutoDeploy = fields.AutoDeploy && !stage.AutoDeploy;
  if (fields.DeploymentId && fields.DeploymentId !== stage.DeploymentId) {
    if (fields.AutoDeploy ?? stage.AutoDeploy)
      throw badRequest("DeploymentId cannot be set on a stage with AutoDeploy enabled");
    await context.apis.requireDeployment(api.id, fields.DeploymentId, call);
  }
  // Variables and route settings are merged. An empty value removes a variable.
  const variables = Object.entries({ ...stage.StageVariables, ...fields.StageVariables });
  Object.assign(stage, fields, {
    StageVariables: Object.fromEntries(variables.filter(([, value]) => value !== "")),
    RouteSettings: { ...stage.RouteSettings, ...fields.RouteSettings },
    updatedMs: context.core.clock.nowMs(),
  });
  checkStageVariables(stage.StageVariables);
  checkAccessLog(stage.AccessLogSettings?.DestinationArn, stage.AccessLogSettings?.Format);
  check(["routeSettings", stage.RouteSettings, { max: 300 }]);
  for (const settings of [stage.DefaultRouteSettings, ...Object.values(stage.RouteSettings ?? {})]) {
    check(
      ["throttlingRateLimit", settings?.ThrottlingRateLimit, { min: 0 }],
      ["throttlingBurstLimit", settings?.ThrottlingBurstLimit, { min: 0 }],
    );
  }
  if (startsAutoDeploy) await deployAutomatically(context, call.tx, api);
  return describe(stage);
}

function describe({ createdMs, updatedMs, ...stage }: Stage): V2.Stage {
  return {
    RouteSettings: {},
    StageVariables: {},
    Tags: {},
    ...stage,
    DefaultRouteSettings: { DetailedMetricsEnabled: false, ...stage.DefaultRouteSettings },
    CreatedDate: new Date(createdMs),
    LastUpdatedDate: new Date(updatedMs),
  };
}
