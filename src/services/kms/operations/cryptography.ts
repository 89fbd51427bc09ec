import { randomBytes } from "node:crypto";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { AwsError } from "../../../core/errors.ts";
import { USAGE } from "../../../core/meter/usage.ts";
import type { Core } from "../../../core/service.ts";
import { keyIdIn, seal, unseal } from "../cipher.ts";
import type { Serves } from "../context.ts";
import { checkNotPendingDeletion, findKey, type Key, keyArn, resolveKey } from "../keys.ts";

const SYMMETRIC = "SYMMETRIC_DEFAULT";

interface Use {
  EncryptionAlgorithm?: string | undefined;
  DryRun?: boolean | undefined;
  Recipient?: unknown;
}

export const encrypt: Serves<"Encrypt"> = async (core, input, call) => {
  const key = await resolveKey(core, input.KeyId, call);
  admitUse(core, key, input);
  const CiphertextBlob = seal(key, input.Plaintext, input.EncryptionContext);
  return { KeyId: keyArn(key), CiphertextBlob, EncryptionAlgorithm: SYMMETRIC };
};

export const decrypt: Serves<"Decrypt"> = async (core, input, call) => {
  const { CiphertextBlob = new Uint8Array(), KeyId, EncryptionContext } = input;
  const key = await findKey(call.tx ?? core.db, { region: call.region, id: keyIdIn(CiphertextBlob) });
  if (!key) {
    throw new AwsError(
      "AccessDeniedException",
      "The ciphertext refers to a customer master key that does not exist, does not exist in this region, or you are not allowed to access.",
    );
  }
  if (KeyId !== undefined && (await resolveKey(core, KeyId, call)).id !== key.id) {
    const message = "The key ID in the request does not identify a CMK that can perform this operation.";
    throw new AwsError("IncorrectKeyException", message);
  }
  admitUse(core, key, input);
  return {
    KeyId: keyArn(key),
    Plaintext: unseal(key, CiphertextBlob, EncryptionContext),
    EncryptionAlgorithm: SYMMETRIC,
  };
};

export const reEncrypt: Serves<"ReEncrypt"> = async (core, input, call) => {
  const source = await decrypt(
    core,
    {
      CiphertextBlob: input.CiphertextBlob,
      KeyId: input.SourceKeyId,
      EncryptionContext: input.SourceEncryptionContext,
      EncryptionAlgorithm: input.SourceEncryptionAlgorithm,
    },
    call,
  );
  const { KeyId, CiphertextBlob } = await encrypt(
    core,
    {
      Plaintext: source.Plaintext as Uint8Array,
      KeyId: input.DestinationKeyId,
      EncryptionContext: input.DestinationEncryptionContext,
      EncryptionAlgorithm: input.DestinationEncryptionAlgorithm,
      DryRun: input.DryRun,
    },
    call,
  );
  return {
    KeyId,
    CiphertextBlob,
    SourceKeyId: source.KeyId,
    SourceEncryptionAlgorithm: SYMMETRIC,
    DestinationEncryptionAlgorithm: SYMMETRIC,
  };
};

export const generateDataKey: Serves<"GenerateDataKey"> = async (core, input, call) => {
  const { KeySpec, NumberOfBytes } = input;
  checkConstraints([["keySpec", KeySpec, { oneOf: ["AES_256", "AES_128"] }]]);
  if ((KeySpec === undefined) === (NumberOfBytes === undefined)) {
    throw new AwsError("ValidationException", "Please specify either number of bytes or key spec.");
  }
  const Plaintext = randomBytes(NumberOfBytes ?? (KeySpec === "AES_128" ? 16 : 32));
  const { KeyId, CiphertextBlob } = await encrypt(core, { ...input, Plaintext }, call);
  return { KeyId, CiphertextBlob, Plaintext };
};

export const generateDataKeyWithoutPlaintext: Serves<"GenerateDataKeyWithoutPlaintext"> = async (core, input, call) => {
  const { KeyId, CiphertextBlob } = await generateDataKey(core, input, call);
  return { KeyId, CiphertextBlob };
};

export const generateRandom: Serves<"GenerateRandom"> = (_core, { NumberOfBytes }) => {
  if (NumberOfBytes === undefined) throw new AwsError("ValidationException", "NumberOfBytes is required.");
  return { Plaintext: randomBytes(NumberOfBytes) };
};

function admitUse({ meter }: Core, key: Key, { EncryptionAlgorithm = SYMMETRIC, DryRun, Recipient }: Use): void {
  if (Recipient) throw new AwsError("UnsupportedOperationException", "Millrace does not support Recipient.");
  checkNotPendingDeletion(key);
  if (key.state === "Disabled") throw new AwsError("DisabledException", `${keyArn(key)} is disabled.`);
  if (EncryptionAlgorithm !== SYMMETRIC) {
    throw new AwsError(
      "InvalidKeyUsageException",
      `Algorithm ${EncryptionAlgorithm} is incompatible with key spec ${SYMMETRIC}.`,
    );
  }
  if (DryRun) {
    throw new AwsError("DryRunOperationException", "The request would have succeeded, but the DryRun option is set.");
  }
  meter.usage(key.region, keyArn(key)).add(USAGE.kmsRequests, 1);
}
