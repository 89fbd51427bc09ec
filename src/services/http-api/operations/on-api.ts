// Most operations read or change the API that their request names. Each gets the request's other members.
import type { InputOf, OperationName } from "../../../core/calls/api.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { CallInTx } from "../../../gateway/store.ts";
import { changeApi } from "../edits.ts";
import type { HttpApi, HttpApiContext, Serves } from "../model.ts";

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
