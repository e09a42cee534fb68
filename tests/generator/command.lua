-- The command line.
package.path = arg[1] .. "/tests/generator/?.lua"
local t = require("support")

local function output_of(arguments)
  return (select(2, t.tenon(arguments)))
end

local function refuses(arguments, status, words)
  local found, _, errors = t.tenon(arguments)
  t.equal(arguments, found, status)
  t.contains(arguments, errors, words)
end

t.contains("help", output_of("--help"), "Usage: tenon SPEC -o DIR")
t.equal("version", output_of("--version"), "tenon " .. t.read(t.root .. "/VERSION"))
refuses("", 2, "name a spec")
refuses("a.lua", 2, "-o DIR")
refuses("a.lua -o", 2, "-o needs a value")
refuses("a.lua --frob", 2, "unknown option '--frob'")
refuses("a.lua -o out -D dims", 2, "-D takes NAME=VALUE")
refuses("missing.lua -o out", 1, "missing.lua: error: cannot read 'missing.lua': No such file")

local spec = [[
import "geometry.lua"
struct "grain" {
  int8 "kind", float32 "stress" [option("dims", 3)][2], vec "at",
  option("tagged", false) and int16 "tag",
  key "kind",
}
]]
t.write("geometry.lua", 'struct "vec" { float64 "x", key "x" }')
t.write("grains.lua", spec)

local described = output_of("grains.lua --describe -D dims=2 -Dtagged=true")
t.contains(
  "layout",
  described,
  [[
struct grain: 40 bytes, aligned to 8
  offset   size
       0      1  int8 kind
       1      3  (padding)
       4     16  float32 stress[2][2]
      20      4  (padding)
      24      8  vec at
      32      2  int16 tag
      34      6  (padding)
]]
)
t.contains(
  "procedures",
  described,
  "  grains_bin_by_kind(a, starts, [first], [order], [kept])\n      C: grains_grain_bin_by_kind_i32"
)
t.equal("an imported type has no procedures", described:find("by_x"), nil)
refuses("grains.lua -o out -D dim=2", 1, "did you mean 'dims'?")
refuses("grains.lua -o out -D dims=two", 1, "option 'dims' takes a number, not 'two'")

refuses("grains.lua -o out --check", 1, "out/grains.h is missing or out of date")
t.equal("generate", t.tenon("grains.lua -o out --depfile out/deps"), 0)
t.equal("check", t.tenon("grains.lua -o out --check"), 0)
refuses("grains.lua -o out --check -D dims=2", 1, "out/grains.F90 is missing or out of date")
t.contains("depfile", t.read("out/deps"), " grains.lua geometry.lua ")
t.contains("extents turn round", t.read("out/grains.F90"), "real(c_float) :: stress(2, 3)")

t.shell("mkdir own; echo mine > own/grains.F90")
refuses("grains.lua -o own", 1, "own/grains.F90 exists, and Tenon did not write it")
t.equal("the user's file stays, alone", t.read("own/grains.F90") .. (t.read("own/grains.h") or ""), "mine\n")
refuses("grains.lua -o grains.lua/out", 1, "cannot write")

for name, words in pairs({
  ["my-grains"] = "'my-grains' is not a valid name",
  math = "would hide the system's header",
  grain = "type 'grain' is named like the spec's file",
}) do
  t.write(name .. ".lua", spec)
  refuses(name .. ".lua -o out", 1, words)
end

t.write("shadow.lua", 'struct "select" { int8 "a" }\nstruct "outer" { select "s" }')
t.contains("a type hides a name that is not a spec word", output_of("shadow.lua --describe"), "select s")

t.write("older.lua", 'struct "helper" { int8 "a" }\nstruct "outer" { helper "h" }')
t.contains("a type hides a word that came later", output_of("older.lua --describe"), "helper h")

t.write(
  "places.lua",
  [[map "m" {
  output(int8 "y"), lookup(float64 "few" [128], "uniform"), lookup(float64 "more" [1024], "uniform"),
  lookup(int8 "some" [32], "scattered"), lookup(float64 "many" [4096], "scattered"), lookup(int8 "any", "uniform"),
  body = "y = 1;",
}]]
)
t.equal(
  "where tables go",
  output_of("places.lua --describe"),
  [[
map m
  output int8 y
  lookup float64 few[128] (constant or shared)
  lookup float64 more[1024] (shared)
  lookup int8 some[32] (shared)
  lookup float64 many[4096] (global)
  lookup int8 any (shared or global)

  places_m(y, few, more, some, many, any)
      C: places_m[_cached]
]]
)

t.finish()
