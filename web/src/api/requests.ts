import type { AnyVariables, CombinedError } from "urql";
import type { TypedDocumentString, UserError } from "../generated/graphql";
import { client, CONSOLE_HEADERS } from "./client";

export type Document<Result, Variables> = TypedDocumentString<Result, Variables>;
export type Refusal = Pick<UserError, "message"> & Partial<UserError>;

const UNREACHABLE = "Tocsin did not answer. Check your connection.";

export function inWords(error: CombinedError): string {
  return error.graphQLErrors[0]?.message ?? UNREACHABLE;
}

/** One query, outside a component. It throws an Error that is fit to show. */
export async function ask<Result, Variables extends AnyVariables>(
  document: Document<Result, Variables>,
  variables: Variables,
): Promise<Result> {
  const { data, error } = await client.query<Result, Variables>(document.toString(), variables, {
    requestPolicy: "network-only",
  });
  if (error || !data) throw new Error(error ? inWords(error) : UNREACHABLE);
  return data;
}

/** For the few paths that are not GraphQL. Their refusals have a `message`. */
export async function post(path: string, body?: BodyInit): Promise<Response> {
  try {
    return await fetch(path, { method: "POST", headers: CONSOLE_HEADERS, body });
  } catch {
    return Response.json({ message: UNREACHABLE }, { status: 503 });
  }
}

export async function refusalIn(reply: Response): Promise<string> {
  const content = (await reply.json().catch(() => ({}))) as { message?: string };
  return content.message ?? UNREACHABLE;
}
