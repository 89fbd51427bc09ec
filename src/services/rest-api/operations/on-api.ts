// Most operations read or change the API that their request names. Each gets the request's other members.
import type { InputOf, OperationName } from "../../../core/calls/api.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { CallInTx } from "../../../gateway/store.ts";
import type { RestApi, RestApiContext, Serves } from "../model.ts";

type Names = OperationName<"rest-api">;
type OnApi<Name extends Names> = Omit<InputOf<"rest-api", Name>, "restApiId"> & { restApiId: string };
type Work<Name extends Names, Where> = (
  api: RestApi,
  fields: Omit<OnApi<Name>, "restApiId">,
  context: RestApiContext,
  call: Where,
) => ReturnType<Serves<Name>>;

export function reading<Name extends Names>(read: Work<Name, Call>): Serves<Name> {
  return async (context, input: unknown, call) => {
    const { restApiId, ...fields } = input as OnApi<Name>;
    return read(await context.apis.require(restApiId, call), fields, context, call);
  };
}

export function changing<Name extends Names>(edit: Work<Name, CallInTx>): Serves<Name> {
  return (context, input: unknown, call) => {
    const { restApiId, ...fields } = input as OnApi<Name>;
    return context.apis.change(restApiId, call, (api, tx) => edit(api, fields, context, { ...call, tx }));
  };
}
