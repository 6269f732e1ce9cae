import { createContext, type ReactNode, use, useState } from "react";
import { type ApiDocument, resolved, type Schema } from "./document.ts";

export const DocumentContext = createContext<ApiDocument>({ paths: {}, components: {} });

interface FieldProps {
  name: string;
  schema: Schema;
  required?: boolean | undefined;
  /** Whether what is inside it shows from the start. The rest is drawn on demand, since a schema can hold itself. */
  open?: boolean;
}

export function Field({ name, schema: given, required, open = false }: FieldProps): ReactNode {
  const document = use(DocumentContext);
  const [shown, show] = useState(open);
  const schema = resolved(document, given);
  const parts = getFields(document, schema);
  const line = (
    <>
      <code>{name}</code> <span className="facts">{describeConstraints(document, schema, required)}</span>
      {schema.description && <span className="about">{schema.description}</span>}
    </>
  );
  if (parts.length === 0) return <li>{line}</li>;
  return (
    <li>
      <details open={shown} onToggle={({ currentTarget }) => show(currentTarget.open)}>
        <summary>{line}</summary>
        <ul className="fields">{shown && parts.map((part) => <Field key={part.name} {...part} />)}</ul>
      </details>
    </li>
  );
}

function getFields(document: ApiDocument, schema: Schema): FieldProps[] {
  if (schema.items) return getFields(document, resolved(document, schema.items));
  const { properties = {}, required = [], additionalProperties: other } = schema;
  const forms = (schema.oneOf ?? schema.anyOf ?? [])
    .map((form) => resolved(document, form))
    .filter(
      (form) => form.type === "object" || form.items?.type === "object" || form.items?.$ref || form.oneOf,
    );
  return [
    ...Object.entries(properties).map(([name, field]) => ({
      name,
      schema: field,
      required: required.includes(name),
    })),
    ...(typeof other === "object" && Object.keys(other).length > 0
      ? [{ name: "(any key)", schema: other }]
      : []),
    ...forms.map((form, index) => ({ name: `(${getUnionTag(form) ?? `form ${index + 1}`})`, schema: form })),
  ];
}

/** What tells one form of a union from the others. */
function getUnionTag({ properties = {} }: Schema): string | undefined {
  const [name, field] = Object.entries(properties)[0] ?? [];
  const values = field?.enum ?? (field?.const === undefined ? [] : [field.const]);
  return values.length === 1 ? `${name}: ${values[0]}` : undefined;
}

function describeConstraints(document: ApiDocument, schema: Schema, required: boolean | undefined): string {
  const { minimum, maximum, maxLength, maxItems } = schema;
  // zod states the bounds of a safe integer, which tell nobody anything.
  const isReal = (bound: number | undefined): boolean =>
    Math.abs(bound ?? Infinity) < Number.MAX_SAFE_INTEGER;
  return [
    describeType(document, schema),
    required && "required",
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
    isReal(minimum) && `from ${minimum}`,
    isReal(maximum) && `up to ${maximum}`,
    maxLength && `up to ${maxLength} characters`,
    maxItems && `up to ${maxItems} items`,
  ]
    .filter(Boolean)
    .join(", ");
}

function describeType(document: ApiDocument, given: Schema): string {
  const { type = "any", format, items, oneOf, anyOf, ...schema } = resolved(document, given);
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (items) return `list of ${describeType(document, items)}`;
  const types = (oneOf ?? anyOf)?.map((form) => describeType(document, form)) ?? [type].flat();
  return [...new Set(types)].join(" | ") + (format ? ` (${format})` : "");
}
