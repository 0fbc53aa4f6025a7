import * as z from "zod";

export const sha256Field = z.string().regex(/^[0-9a-f]{64}$/, "must be 64 lowercase hex digits");
export const objectIdField = z.string().regex(/^[0-9a-f]{40}(?:[0-9a-f]{24})?$/, "must be a Git object id");
export const textField = z.string().min(1);
