import { findBy } from "../../../gateway/maps.ts";
import { conflict, found } from "../../../gateway/requests.ts";
import { checkModel } from "../../../gateway/schemas.ts";
import { listed, type Model, methodsOf, type RestApi, requirePart, type Validator } from "../model.ts";
import { applyPatches, type Patchable } from "../patch.ts";
import { addModel, addValidator, modelsOf } from "../validation.ts";
import { changing, reading } from "./on-api.ts";

const VALIDATOR: Patchable = { name: "text", validateRequestBody: "boolean", validateRequestParameters: "boolean" };

export const createModel = changing<"CreateModel">(addModel);

export const getModel = reading<"GetModel">((api, input) => requireModel(api, input.modelName));

export const getModels = reading<"GetModels">((api, input) => listed(input, modelsOf(api)));

export const updateModel = changing<"UpdateModel">((api, input) => {
  const model = requireModel(api, input.modelName);
  applyPatches(model, { description: "text", schema: "text" }, input.patchOperations);
  checkModel(model.name, model.schema);
  return model;
});

export const deleteModel = changing<"DeleteModel">((api, { modelName }) => {
  const model = requireModel(api, modelName);
  if (methodsOf(api).some(({ requestModels = {} }) => Object.values(requestModels).includes(modelName)))
    throw conflict(`Cannot delete model '${modelName}', is referenced in method request`);
  api.models = api.models?.filter((one) => one !== model);
});

export const createRequestValidator = changing<"CreateRequestValidator">(addValidator);

export const getRequestValidator = reading<"GetRequestValidator">(requireValidator);

export const getRequestValidators = reading<"GetRequestValidators">((api, input) => listed(input, api.validators));

export const updateRequestValidator = changing<"UpdateRequestValidator">((api, input) => {
  const validator = requireValidator(api, input);
  applyPatches(validator, VALIDATOR, input.patchOperations);
  return validator;
});

export const deleteRequestValidator = changing<"DeleteRequestValidator">((api, input) => {
  const validator = requireValidator(api, input);
  if (methodsOf(api).some(({ requestValidatorId }) => requestValidatorId === validator.id))
    throw conflict(`Cannot delete request validator '${validator.name}', is referenced in a method`);
  api.validators = api.validators?.filter((one) => one !== validator);
});

/** The built-in models become the API's own here, so that a change of one is stored. */
function requireModel(api: RestApi, name: string): Model {
  api.models = modelsOf(api);
  return found(findBy(api.models, "name", name), "model name", name);
}

function requireValidator({ validators }: RestApi, input: { requestValidatorId: string }): Validator {
  return requirePart(validators, "Request Validator", input.requestValidatorId);
}
