// Usage: precompile.js SOURCES.zip OUTPUT.zip OPTIMIZATION
// Replaces each module of a zip file with its bytecode. Only Pyodide's own Python can write bytecode for Pyodide.
import { readFileSync, writeFileSync } from "node:fs";
import { argv } from "node:process";

import { loadPyodide } from "pyodide";

const [sources, output, optimization] = argv.slice(2);
const python = await loadPyodide();
python.FS.writeFile("/sources.zip", readFileSync(sources));
python.runPython(`
import importlib.util, marshal, zipfile

HEADER = importlib.util.MAGIC_NUMBER + bytes(12)

# The files are stored as they are: brotli over the whole is smaller, and Python has nothing to inflate.
with zipfile.ZipFile("/sources.zip") as sources, zipfile.ZipFile("/output.zip", "w") as output:
    for name in sorted(sources.namelist()):
        data = sources.read(name)
        if name.endswith(".py"):
            code = compile(data, name, "exec", dont_inherit=True, optimize=${Number(optimization)})
            name, data = name + "c", HEADER + marshal.dumps(code)
        output.writestr(zipfile.ZipInfo(name), data)
`);
writeFileSync(output, python.FS.readFile("/output.zip"));
