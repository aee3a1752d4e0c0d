import { inspect } from "node:util";

import { status, type StatusObject } from "@grpc/grpc-js";
import { parse } from "protobufjs";

import type { Failure } from "./gen/hookseal/v1/batch.js";
import type { Hint, VerifyResponse } from "./gen/hookseal/v1/signature.js";

/** What every error from the client extends. */
export class HooksealError extends Error {
  override name = "HooksealError";

  constructor(
    message: string,
    /** A stable name such as DISK_FULL. It is empty if the server was not reached. */
    readonly reason: string,
    /** The gRPC status code. */
    readonly code: status = status.OK,
  ) {
    super(message);
  }
}

/** The call is wrong, and repeating it will not help. */
export class MisconfiguredError extends HooksealError {
  override name = "MisconfiguredError";
}

/** The call may succeed later. It may also have taken effect. */
export class UnavailableError extends HooksealError {
  override name = "UnavailableError";
}

/** The claim no longer holds its event. */
export class LeaseLostError extends HooksealError {
  override name = "LeaseLostError";
}

/** The event was never seen, or has been forgotten. */
export class UnknownEventError extends HooksealError {
  override name = "UnknownEventError";
}

/** Another caller holds the event and may still fail, so it must not be acknowledged. */
export class InProgressError extends HooksealError {
  override name = "InProgressError";

  constructor(
    /** What is left of the other caller's lease. */
    readonly retryAfterMs: number,
  ) {
    super("another caller is handling the event: try again later", "IN_PROGRESS");
  }
}

/** The delivery is not valid. The text is for the operator, and never for the sender. */
export class VerificationError extends HooksealError {
  override name = "VerificationError";
  readonly detail: string;
  readonly hints: Hint[];

  constructor(
    /** The whole verdict, with the reply to an unsigned handshake. */
    readonly response: VerifyResponse,
  ) {
    const reason = response.reason.replace("REASON_", "");
    const advice = response.hints.map((hint) => `; ${hint.code}: ${hint.advice}`).join("");
    super(`invalid delivery: ${response.detail} (${reason})${advice}`, reason);
    this.detail = response.detail;
    this.hints = response.hints;
  }
}

export function misconfigured(message: string, reason = "INVALID_ARGUMENT"): MisconfiguredError {
  return new MisconfiguredError(message, reason, status.INVALID_ARGUMENT);
}

export function unreachable(why: string): UnavailableError {
  const message = `cannot reach the server; check that it runs, its address and the TLS settings: ${why}`;
  return new UnavailableError(message, "", status.UNAVAILABLE);
}

export function timedOut(): UnavailableError {
  return new UnavailableError("the server did not answer before the deadline", "", status.DEADLINE_EXCEEDED);
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : inspect(thrown);
}

/** Names a value without showing one that could be a secret. */
export function kindOf(value: unknown): string {
  if (value === undefined || value === null || (typeof value === "number" && !(value > 0 && value < Infinity)))
    return String(value);
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

const refusals = new Set<number>([
  status.INVALID_ARGUMENT,
  status.NOT_FOUND,
  status.FAILED_PRECONDITION,
  status.UNAUTHENTICATED,
  status.PERMISSION_DENIED,
  status.UNIMPLEMENTED,
]);

export function fromFailure({ code, message, reason }: Failure): HooksealError {
  if (reason === "LEASE_LOST") return new LeaseLostError(message, reason, code);
  if (reason === "UNKNOWN_EVENT") return new UnknownEventError(message, reason, code);
  return new (refusals.has(code) ? MisconfiguredError : UnavailableError)(message, reason, code);
}

// The parts of google.rpc.Status that lead to an ErrorInfo's reason, the only detail that the server sends.
const Status = parse(`
  syntax = "proto3";
  message Status { repeated Any details = 3; }
  message Any { ErrorInfo value = 2; }
  message ErrorInfo { string reason = 1; }
`).root.lookupType("Status");

function reasonOf({ metadata }: StatusObject): string {
  const [bytes] = metadata.get("grpc-status-details-bin");
  try {
    return (
      (Status.decode(bytes as Buffer) as { details?: { value: { reason: string } }[] }).details?.[0]?.value.reason ?? ""
    );
  } catch {
    return ""; // the status came from gRPC itself or from a proxy
  }
}

/** Converts the status that ended a call or a stream. */
export function fromStatus(ended: StatusObject): HooksealError {
  const { code, details: message } = ended;
  const reason = reasonOf(ended);
  if (reason !== "" || refusals.has(code)) return fromFailure({ code, message, reason });
  // grpc-js reports a broken connection under several codes.
  return code === status.DEADLINE_EXCEEDED ? timedOut() : unreachable(message);
}

/** Whether the failure is likely to be over within a call's deadline. */
export function isTransient(error: unknown): error is UnavailableError {
  if (!(error instanceof UnavailableError)) return false;
  return (error.code === status.UNAVAILABLE && error.reason !== "KEY_UNAVAILABLE") || error.reason === "OVERLOADED";
}
