-- Each bad spec exits with 1, writes nothing, and prints exactly what bad_specs.txt says.
package.path = arg[1] .. "/tests/generator/?.lua"
local t = require("support")

t.write("geometry.lua", 'struct "vec3" { float64 "x", float64 "y", float64 "z" }\n')
t.write("broken.lua", 'struct "inner" { int32 "a", key "b" }\n')

local cases = t.read(t.root .. "/tests/generator/bad_specs.txt")
for title, spec, expected in cases:gmatch("=== (.-)\n(.-)%-%-%- stderr\n(.-\n)\n") do
  t.write("bad.lua", spec)
  local status, output, errors = t.tenon("bad.lua -o out")
  t.equal(title, errors, expected)
  t.equal(title .. ": status", status, 1)
  t.equal(title .. ": output", output .. (t.read("out/bad.h") or ""), "")
end

-- Lua words its own errors differently in each version, so only their starts are compared.
for spec, start in pairs({
  ['struct "a" {\n  int32 "x"\n  int32 "y",\n  key "z" }'] = "bad.lua:3: error: '}' expected",
  ["\nstruct \226\128\156a\226\128\157 {}"] = "bad.lua:2: error: ",
  ["local n\nlocal m = n + 1"] = "bad.lua:2: error: attempt to perform arithmetic",
  ["local function f() return 1 + f() end\nf()"] = "bad.lua:1: error: ",
  ['local s = ("x"):rep(100)\nwhile true do s = s .. s end'] = "bad.lua:2: error: the spec takes too much memory",
  ['("a"):find(".")'] = "bad.lua:1: error: attempt to call",
  ["local t = {}\nt[1] = t\nstruct 'a' (t)"] = "bad.lua:3: error: ",
  ["\255\254s\0t\0"] = "bad.lua: error: the file is UTF-16",
  [("-"):rep(2 ^ 20 + 1)] = "bad.lua: error: a spec may hold at most 1 MiB",
}) do
  t.write("bad.lua", spec)
  local status, _, errors = t.tenon("bad.lua -o out")
  t.equal(start, errors:sub(1, #start), start)
  t.equal(start .. " once", status == 1 and select(2, errors:gsub("error: ", "")), 1)
end

t.finish()
