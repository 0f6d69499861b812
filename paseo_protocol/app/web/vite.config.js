// `paseo_protocol.hosting.build` runs this in a copy of the folder, after it has written src/generated.
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";

const { resolve } = createRequire(import.meta.url);
const pythonFiles = [
  resolve("pyodide/pyodide.asm.wasm"),
  ...["engine.zip", "libraries.zip", "pydantic_core.wasm"].map((name) => resolve(`./src/generated/${name}`)),
];
const { info } = JSON.parse(readFileSync(resolve("pyodide/pyodide-lock.json"), "utf8"));

// A daemon lets browsers keep a file only if its name has 16 hex digits (T15.14).
const NAME = "assets/[name]-[hash:16]";
const output = {
  hashCharacters: "hex",
  entryFileNames: `${NAME}.js`,
  chunkFileNames: `${NAME}.js`,
  // Many hosts do not know that .mjs is JavaScript.
  assetFileNames: ({ names }) => (names[0]?.endsWith(".mjs") ? `${NAME}.js` : `${NAME}[extname]`),
};

export default {
  base: "./",
  logLevel: "error",
  define: {
    PYTHON_SIZE: pythonFiles.reduce((sum, file) => sum + statSync(file).size, 0),
    PYODIDE_LOCK: JSON.stringify(JSON.stringify({ info, packages: {} })),
  },
  css: { postcss: {} }, // Otherwise Vite would look for settings in the folders above.
  build: {
    assetsInlineLimit: 0,
    license: { fileName: "licenses.txt" },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: { output },
  },
  worker: { format: "es", rolldownOptions: { output } },
};
