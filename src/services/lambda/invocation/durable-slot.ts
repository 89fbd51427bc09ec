import type { Core } from "../../../core/service.ts";
import type { Trace } from "../../../core/trace/trace.ts";
import { summaryOf } from "../configuration/views.ts";
import { eventTooLarge } from "../errors.ts";
import type { Slot } from "../port.ts";
import type { Callee } from "./callees.ts";
import { MAX_SYNC_BYTES } from "./payload.ts";

/** To its synchronous caller, a whole durable execution looks like one invocation. */
export function durableSlot(core: Core, { ref, version }: Callee, trace: Trace | undefined, first: Slot): Slot {
  return {
    release: () => first.release(),
    async invoke(payload, options = {}) {
      try {
        if (payload.length > MAX_SYNC_BYTES) throw eventTooLarge(MAX_SYNC_BYTES);
        const { traces = [trace], durableExecutionName: name, requestId } = options;
        const input = Buffer.from(payload).toString();
        const request = { target: summaryOf(ref, version), input, name, traces, requestId };
        return await (await core.registry.port("durable")).run(request, first, options);
      } catch (error) {
        first.release();
        throw error;
      }
    },
  };
}
