// The peer of bench_wire.py: node bench_zod.mjs JOB.json, where the job is {zod, schema, frames}.
// It builds the Zod schema that a person would write for ours, and prints the seconds that each frame takes.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const job = JSON.parse(readFileSync(process.argv[2], "utf8"));
const { z } = createRequire(job.zod)("zod");
const built = new Map();

function definition(reference) {
  const name = reference.split("/").pop();
  if (!built.has(name)) {
    built.set(name, z.lazy(() => built.get(name))); // Stands in while a recursive type is built.
    built.set(name, zod(job.schema.$defs[name]));
  }
  return built.get(name);
}

function objectOf(schema) {
  const own = Object.entries(schema.properties ?? {}).map(([key, field]) => [
    key,
    schema.required?.includes(key) ? zod(field) : zod(field).optional(),
  ]);
  const bases = [...(schema.$ref ? [definition(schema.$ref)] : []), ...(schema.allOf ?? []).map(zod)];
  return z.object(Object.assign({}, ...bases.map((base) => base.shape), Object.fromEntries(own)));
}

function zod(schema) {
  const { type, additionalProperties: rest, discriminator } = schema;
  const branches = schema.oneOf ?? schema.anyOf ?? (Array.isArray(type) && type.map((one) => ({ ...schema, type: one })));
  if ("const" in Object(schema)) return z.literal(schema.const);
  if (schema.enum) return z.literal(schema.enum);
  if (discriminator) return z.discriminatedUnion(discriminator.propertyName, branches.map(zod));
  if (branches) return z.union(branches.map(zod));
  if (type === "null") return z.null();
  if (schema.properties || schema.allOf) return objectOf(schema);
  if (schema.$ref) return definition(schema.$ref);
  if (type === "object") return z.record(z.string(), zod(rest ?? {}));
  if (type === "array") return z.array(zod(schema.items ?? {}));
  return { string: z.string, number: z.number, integer: z.int, boolean: z.boolean }[type]?.() ?? z.unknown();
}

function best(work, calls) {
  const round = () => {
    const start = performance.now();
    for (let n = 0; n < calls; n++) work();
    return (performance.now() - start) / 1000 / calls;
  };
  return Math.min(...Array.from({ length: 200 }, round));
}

const frame = definition("DaemonFrame");
console.log(JSON.stringify(job.frames.map((text) => best(() => frame.parse(JSON.parse(text)), Math.ceil(4e5 / text.length)))));
