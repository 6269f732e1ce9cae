import { UserError } from "../../platform/index.ts";

/** One of a schedule's fields is wrong. The message starts with that field's name. */
export class FieldError extends UserError {
  constructor(field: string, problem: string) {
    super("invalid", `${field}: ${problem}`);
  }
}
