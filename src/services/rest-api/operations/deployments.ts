import type * as V1 from "@aws-sdk/client-api-gateway";
import { badRequest, unsupported } from "../../../gateway/requests.ts";
import { checkStageVariables } from "../../../gateway/stages.ts";
import type { Deployment } from "../../../gateway/store.ts";
import { addStage } from "../edits.ts";
import { methodsOf, pageIn } from "../model.ts";
import { applyPatches } from "../patch.ts";
import { changing, reading } from "./on-api.ts";

export const createDeployment = changing<"CreateDeployment">(async (api, input, { apis }, { tx }) => {
  const { stageName, stageDescription: description, tracingEnabled = false } = input;
  if (input.canarySettings) throw unsupported("canary releases");
  const { resources, gatewayResponses, authorizers, validators, models, settings } = api;
  const methods = methodsOf(api);
  if (methods.length === 0) throw badRequest("The REST API doesn't contain any methods");
  if (methods.some(({ methodIntegration }) => !methodIntegration))
    throw badRequest("No integration defined for method");
  const { apiKeySource, policy, binaryMediaTypes = [] } = settings;
  const parts = { resources, gatewayResponses, authorizers, validators, models };
  const snapshot = { ...parts, apiKeySource, policy, binaryMediaTypes };
  const deployment = await apis.deploy(tx, api.id, snapshot, input.description);
  if (stageName) {
    const stage =
      api.stages.find((one) => one.stageName === stageName) ??
      addStage(api, { stageName, description, tracingEnabled }, deployment.createdMs);
    stage.deploymentId = deployment.id;
    stage.updatedMs = deployment.createdMs;
    if (input.variables) stage.variables = { ...stage.variables, ...input.variables };
    checkStageVariables(stage.variables);
  }
  return describe(deployment);
});

export const getDeployment = reading<"GetDeployment">(async ({ id }, input, { apis }, call) =>
  describe(await apis.requireDeployment(id, input.deploymentId, call)),
);

export const getDeployments = reading<"GetDeployments">(async ({ id }, input, { apis }, call) => {
  const { items, nextToken } = await apis.listDeployments(id, pageIn(input), call);
  return { items: items.map(describe), position: nextToken };
});

export const updateDeployment = changing<"UpdateDeployment">(async ({ id }, input, { apis }, call) => {
  const deployment = await apis.requireDeployment(id, input.deploymentId, call);
  applyPatches(deployment, { description: "text" }, input.patchOperations);
  await apis.setDeploymentDescription(call.tx, id, deployment.id, deployment.description);
  return describe(deployment);
});

export const deleteDeployment = changing<"DeleteDeployment">(({ id, stages }, input, { apis }, { tx }) => {
  const usedIds = stages.map(({ deploymentId }) => deploymentId);
  return apis.deleteDeployment(tx, id, input.deploymentId, usedIds);
});

function describe({ id, description, createdMs }: Deployment): V1.Deployment {
  return { id, description, createdDate: new Date(createdMs) };
}
