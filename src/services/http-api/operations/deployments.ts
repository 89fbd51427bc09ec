import type * as V2 from "@aws-sdk/client-apigatewayv2";
import { badRequest } from "../../../gateway/requests.ts";
import type { Deployment } from "../../../gateway/store.ts";
import { pageIn, requireStage } from "../model.ts";
import { changing, reading, snapshotOf } from "./on-api.ts";

export const createDeployment = changing<"CreateDeployment">(async (api, input, { apis }, { tx }) => {
  if (!api.routes.some(({ Target }) => Target))
    throw badRequest("Unable to deploy API because no valid routes exist in this API");
  const deployment = await apis.deploy(tx, api.id, snapshotOf(api), input.Description);
  const { id: DeploymentId, createdMs: updatedMs } = deployment;
  if (input.StageName) Object.assign(requireStage(api, input.StageName), { DeploymentId, updatedMs });
  return describe(deployment);
});

export const getDeployment = reading<"GetDeployment">(async ({ id }, input, { apis }, call) =>
  describe(await apis.requireDeployment(id, input.DeploymentId, call)),
);

export const getDeployments = reading<"GetDeployments">(async ({ id }, input, { apis }, call) => {
  const { items, nextToken } = await apis.listDeployments(id, pageIn(input), call);
  return { Items: items.map(describe), NextToken: nextToken };
});

export const updateDeployment = changing<"UpdateDeployment">(
  async ({ id }, { DeploymentId, Description }, { apis }, call) => {
    if (Description !== undefined) await apis.setDeploymentDescription(call.tx, id, DeploymentId, Description);
    return describe(await apis.requireDeployment(id, DeploymentId, call));
  },
);

export const deleteDeployment = changing<"DeleteDeployment">(({ id, stages }, input, { apis }, { tx }) => {
  const usedIds = stages.map(({ DeploymentId }) => DeploymentId);
  return apis.deleteDeployment(tx, id, input.DeploymentId, usedIds);
});

function describe({ id, description, createdMs, automatic }: Deployment): V2.Deployment {
  return {
    DeploymentId: id,
    Description: description,
    CreatedDate: new Date(createdMs),
    AutoDeployed: automatic,
    DeploymentStatus: "DEPLOYED",
  };
}
