// Loads Pyodide and our Python from hashed files, on hosts that know nothing of WebAssembly.
import { loadPyodide, type PyodideAPI, type PyodideConfig } from "pyodide";
import glueUrl from "pyodide/pyodide.asm.mjs?url";
import interpreterUrl from "pyodide/pyodide.asm.wasm?url";

import engineUrl from "../generated/engine.zip?url";
import librariesUrl from "../generated/libraries.zip?url";
import pydanticCoreUrl from "../generated/pydantic_core.wasm?url";

/** The build sets these: the bytes of the four large files, and Pyodide's lock file without its packages. */
declare const PYTHON_SIZE: number, PYODIDE_LOCK: string;

const WASM = "application/wasm";
const SET_UP = `
import importlib.util, sys

# Python cannot import an extension from a zip file, so this one comes by itself.
spec = importlib.util.spec_from_file_location("pydantic_core._pydantic_core", "/lib/pydantic_core.so")
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
sys.path.insert(0, "/lib/engine.zip")
`;

/** Returns an interpreter that can import `paseo_protocol`. `onFatal` is called if it crashes later. */
export async function loadPython(
  onProgress: (fraction: number) => void,
  onFatal: (error: unknown) => void,
): Promise<PyodideAPI> {
  let received = 0;
  let percent = 0;
  const count = (bytes: number) => {
    const now = Math.floor((100 * (received += bytes)) / PYTHON_SIZE);
    if (now > percent) onProgress((percent = now) / 100);
  };
  const interpreter = fetchFile(interpreterUrl);
  const libraries = fetchFile(librariesUrl).then((response) => readBody(response, count));
  const files = Promise.all([
    fetchFile(engineUrl).then((response) => readBody(response, count)),
    fetchFile(pydanticCoreUrl).then((response) => readBody(response, count)),
    interpreter.then((response) => readBody(response.clone(), count)).then(() => null),
    libraries.then(() => null),
  ]);
  const [python, [engine, pydanticCore]] = await Promise.all([startPyodide(interpreter, libraries), files]);
  (python as unknown as { _api: { on_fatal: typeof onFatal } })._api.on_fatal = onFatal;
  python.FS.writeFile("/lib/engine.zip", engine, { canOwn: true });
  python.FS.writeFile("/lib/pydantic_core.so", pydanticCore, { canOwn: true });
  python.runPython(SET_UP);
  return python;
}

async function startPyodide(interpreter: Promise<Response>, libraries: Promise<Uint8Array<ArrayBuffer>>) {
  const glue = (await import(/* @vite-ignore */ glueUrl)) as { default: PyodideConfig["createPyodideModule"] };
  // Pyodide asks for its two files by fixed names, which no browser would keep in its cache.
  globalThis.fetch = async (url) =>
    (url as URL).pathname.endsWith(".wasm") ? typedAsWasm(await interpreter) : new Response(await libraries);
  return new Promise<PyodideAPI>((resolve, reject) => {
    // Pyodide only logs that the browser cannot run it, and then waits for ever.
    const instantiate = WebAssembly.instantiateStreaming;
    WebAssembly.instantiateStreaming = (...given) => {
      const instantiating = instantiate(...given);
      instantiating.catch(reject);
      return instantiating;
    };
    loadPyodide({
      indexURL: "./",
      createPyodideModule: glue.default,
      lockFileContents: PYODIDE_LOCK,
      enableRunUntilComplete: false,
      env: { PYDANTIC_DISABLE_PLUGINS: "__all__" },
    }).then(resolve, reject);
  });
}

/** A daemon sends WebAssembly as octet-stream, which browsers refuse. Only an untouched response has its code cached. */
function typedAsWasm(response: Response): Response {
  if (response.headers.get("Content-Type") === WASM) return response;
  return new Response(response.body, { headers: { "Content-Type": WASM } });
}

async function fetchFile(url: string): Promise<Response> {
  const response = await fetch(url).catch(() => null);
  if (!response) throw new Error("its files could not be downloaded. Check the connection, and reload the page.");
  // A daemon answers for a missing file with index.html and status 200.
  if (!response.ok || response.headers.get("Content-Type")?.startsWith("text/html")) {
    throw new Error(`the host does not have ${url.split("/").at(-1)}. Reload the page, or copy the build again.`);
  }
  return response;
}

async function readBody(response: Response, count: (bytes: number) => void): Promise<Uint8Array<ArrayBuffer>> {
  const counting = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      count(chunk.length);
      output.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(response.body?.pipeThrough(counting)).arrayBuffer());
}
