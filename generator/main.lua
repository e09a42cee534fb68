-- Entry point: lua generator/main.lua SPEC -o DIR
local folder = arg[0]:match("^(.*)[/\\]") or "."
package.path = folder .. "/?.lua"

os.exit(require("tenon.cli").main(arg, folder .. "/.."))
