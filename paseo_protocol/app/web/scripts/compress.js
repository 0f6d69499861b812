// Usage: compress.js FILE...
// Writes FILE.br and FILE.gz, which a host sends in place of FILE to a browser that accepts them.
import { readFile, writeFile } from "node:fs/promises";
import { argv } from "node:process";
import { promisify } from "node:util";
import { brotliCompress, constants, gzip } from "node:zlib";

// Brotli's top quality takes ten times as long, and saves a tenth.
const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };

await Promise.all(
  argv.slice(2).map(async (file) => {
    const data = await readFile(file);
    await writeFile(`${file}.br`, await promisify(brotliCompress)(data, { params }));
    await writeFile(`${file}.gz`, await promisify(gzip)(data));
  }),
);
