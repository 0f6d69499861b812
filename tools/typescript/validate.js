// Usage: node validate.js SCHEMA VALUES
// Prints Ajv's verdict on each value of a JSON array. Ajv has its default options, and a warning is an error.
import { readFileSync } from "node:fs";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";

const [schema, values] = process.argv.slice(2).map((file) => JSON.parse(readFileSync(file, "utf8")));
console.warn = (warning) => {
  throw new Error(warning);
};
const validate = new (schema.$schema ? Ajv2020 : Ajv)().compile(schema);
console.log(JSON.stringify(values.map((value) => validate(value))));
