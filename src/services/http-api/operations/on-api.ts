// Most operations read or change the API that their request names. Each gets the request's other members.
import type { InputOf, OperationName } from "../../../core/calls/api.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import type { CallInTx } from "../../../gateway/store.ts";
import type { HttpApi, HttpApiContext, Serves, Snapshot } from "../model.ts";

type Names = OperationName<"http-api">;
type OnApi<Name extends Names> = Omit<InputOf<"http-api", Name>, "ApiId"> & { ApiId: string };
type Work<Name extends Names, Where> = (
  api: HttpApi,
  fields: Omit<OnApi<Name>, "ApiId">,
  context: HttpApiContext,
  call: Where,
) => ReturnType<Serves<Name>>;

export function reading<Name extends Names>(read: Work<Name, Call>): Serves<Name> {
  return async (context, input: unknown, call) => {
    const { ApiId, ...fields } = input as OnApi<Name>;
    return read(await context.apis.require(ApiId, call), fields, context, call);
  };
}

export function changing<Name extends Names>(edit: Work<Name, CallInTx>): Serves<Name> {
  return (context, input: unknown, call) => {
    const { ApiId, ...fields } = input as OnApi<Name>;
    return changeApi(context, ApiId, call, (api, tx) => edit(api, fields, context, { ...call, tx }));
  };
}

/** Stores an edit, and deploys it to the stages that deploy automatically. */
export function changeApi<Result>(
  context: HttpApiContext,
  id: string,
  call: Call,
  edit: (api: HttpApi, tx: Tx) => Result | Promise<Result>,
): Promise<Result> {
  return context.apis.change(id, call, async (api, tx) => {
    const before = JSON.stringify(snapshotOf(api));
    const result = await edit(api, tx);
    if (JSON.stringify(snapshotOf(api)) !== before) await deployAutomatically(context, tx, api);
    return result;
  });
}

export async function deployAutomatically({ apis }: HttpApiContext, tx: Tx, api: HttpApi): Promise<void> {
  const stages = api.stages.filter(({ AutoDeploy }) => AutoDeploy);
  if (stages.length === 0) return;
  const description = "Automatic deployment triggered by changes to the Api configuration";
  const { id, createdMs } = await apis.deploy(tx, api.id, snapshotOf(api), description, true);
  for (const stage of stages) {
    stage.DeploymentId = id;
    stage.LastDeploymentStatusMessage = `Successfully deployed stage with deployment ID '${id}'`;
    stage.updatedMs = createdMs;
  }
  const usedIds = api.stages.flatMap(({ DeploymentId }) => DeploymentId ?? []);
  await apis.dropAutomaticDeployments(tx, api.id, usedIds);
}

export function snapshotOf({ routes, integrations, authorizers, models }: HttpApi): Snapshot {
  return { routes, integrations, authorizers, models };
}
