// Zod's own export of the input side, with each node repaired where that export loses or bends something.
import { setTimeout as sleep } from "node:timers/promises";
import { repair } from "./repairs.mjs";

/** `roots` and `payloads` are [name, schema]. Gives the definitions, where each was declared, and the payloads. */
export async function convert(core, roots, payloads, declarations) {
  const tops = [...roots, ...payloads];
  const reached = reachable(tops.map(([, schema]) => schema));
  const { names, sources } = nameAll(core, roots, reached, declarations);
  const unstable = await settleValues(reached);
  const { properties, $defs } = core.toJSONSchema(objectOf(core, Object.fromEntries(tops)), {
    io: "input",
    unrepresentable: "any",
    metadata: { get: (schema) => ({ ...metaOf(core, schema), id: names.get(schema) }) },
    override({ zodSchema, jsonSchema }) {
      delete jsonSchema.id;
      repair(jsonSchema, zodSchema, { unstable, mayBeAbsent: (field) => mayBeAbsent(core, field) });
    },
  });
  const aliases = Object.fromEntries(roots.map(([name]) => [name, properties[name]]));
  return {
    definitions: { ...aliases, ...$defs },
    sources,
    payloads: Object.fromEntries(payloads.map(([name]) => [name, properties[name]])),
  };
}

function objectOf(core, shape) {
  return new core.$ZodObject({ type: "object", shape });
}

function metaOf(core, schema) {
  return schema.meta?.() ?? core.globalRegistry.get(schema) ?? globalThis.__zod_globalRegistry?.get(schema);
}

/** Asked of Zod itself, since its versions differ on `unknown`, `catch` and `preprocess`. */
function mayBeAbsent(core, field) {
  try {
    return core.safeParse(objectOf(core, { field }), {}).success;
  } catch {
    return field._zod.optin === "optional"; // An asynchronous check, or a transform that throws.
  }
}

function partsOf(schema) {
  const { def } = schema._zod;
  const { element, keyType, valueType, left, right, rest, catchall, items, options = [], shape = {} } = def;
  const inner = def.type === "lazy" ? schema._zod.innerType : def.innerType;
  const single = [inner, element, keyType, valueType, left, right, rest, catchall, def.in, def.out];
  return [...single, ...(items ?? []), ...options, ...Object.values(shape)].filter((part) => part?._zod);
}

function reachable(tops) {
  const found = new Set(tops);
  for (const schema of found) {
    for (const part of [...partsOf(schema), schema._zod.parent]) if (part) found.add(part);
    if (found.size > 1e6) throw new Error("they are made of more than the limit of 1,000,000 parts");
  }
  return found;
}

/** A schema is named by its root, else by the `id` in its `.meta()`, else after its constant. */
function nameAll(core, roots, reached, declarations) {
  const names = new Map();
  const taken = new Set(roots.map(([name]) => name));
  const claim = (schema, wanted) => {
    if (!wanted || names.has(schema) || !reached.has(schema)) return;
    let name = wanted.replace(/[^\p{L}\p{N}_.-]/gu, "_");
    while (taken.has(name)) name += "_";
    taken.add(name);
    names.set(schema, name);
  };
  for (const [name, schema] of [...roots].reverse()) names.set(schema, name);
  for (const schema of reached) claim(schema, metaOf(core, schema)?.id);
  for (const [schema, name] of declarations) claim(schema, name.replace(/(?<=.)Schema$/, ""));
  // Zod writes a part out at each use, so shared parts that share parts would multiply.
  const used = new Set();
  for (const part of [...reached].flatMap(partsOf)) {
    if (used.has(part) && nestsDeeper(part, 4)) claim(part, `Shared${names.size}`);
    used.add(part);
  }
  const sources = {};
  for (const [schema, , file, line] of declarations) {
    if (file && names.has(schema)) sources[names.get(schema)] ??= [file, line];
  }
  return { names, sources };
}

function nestsDeeper(schema, levels) {
  return levels < 0 || partsOf(schema).some((part) => nestsDeeper(part, levels - 1));
}

/** The export evaluates defaults and catch values, and fails on some. Gives the defaults that it must not show. */
async function settleValues(reached) {
  const text = (def) => {
    try {
      return JSON.stringify(def.defaultValue);
    } catch {
      return undefined;
    }
  };
  const definitions = [...reached].map((schema) => schema._zod.def);
  const first = new Map(definitions.filter((def) => "defaultValue" in def).map((def) => [def, text(def)]));
  await sleep(2); // So that a default that reads the clock shows itself.
  const unstable = new Set([...first.keys()].filter((def) => !first.get(def) || first.get(def) !== text(def)));
  for (const def of unstable) Object.defineProperty(def, "defaultValue", { value: null });
  for (const def of definitions) if (def.type === "catch") def.catchValue = () => undefined;
  return unstable;
}
