import { findBy } from "../../../gateway/maps.ts";
import { conflict, found, newId } from "../../../gateway/requests.ts";
import { checkModel } from "../../../gateway/schemas.ts";
import { type HttpApi, listed, type Model, requireWebSocket } from "../model.ts";
import { changing, reading } from "./on-api.ts";

export const createModel = changing<"CreateModel">((api, fields) =>
  putModel(requireWebSocket(api, "Models"), { ...fields, ModelId: newId(6) }),
);

export const updateModel = changing<"UpdateModel">((api, fields) => {
  const model = requireModel(api, fields.ModelId);
  if (fields.Name !== undefined && fields.Name !== model.Name) checkUnused(api, model);
  return putModel(api, { ...model, ...fields });
});

export const getModel = reading<"GetModel">((api, input) => requireModel(api, input.ModelId));

export const getModels = reading<"GetModels">((api, input) => listed(input, api.models, (one) => one.ModelId));

export const deleteModel = changing<"DeleteModel">((api, input) => {
  const model = requireModel(api, input.ModelId);
  checkUnused(api, model);
  api.models = api.models?.filter((one) => one !== model);
});

function putModel(api: HttpApi, model: Model): Model {
  checkModel(model.Name, model.Schema);
  const others = (api.models ?? []).filter(({ ModelId }) => ModelId !== model.ModelId);
  if (others.some(({ Name }) => Name === model.Name)) throw conflict("Model name already exists for this API");
  api.models = [...others, model];
  return model;
}

function requireModel({ models }: HttpApi, id: string): Model {
  return found(findBy(models, "ModelId", id), "Model", id);
}

function checkUnused({ routes }: HttpApi, { Name }: Model): void {
  const user = routes.find(({ RequestModels = {} }) => Object.values(RequestModels).includes(Name));
  if (user) throw conflict(`The model '${Name}' is referenced in route: ${user.RouteKey}`);
}
