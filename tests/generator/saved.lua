-- Specs as people save them give the output of clean ones, and their text stays text.
package.path = arg[1] .. "/tests/generator/?.lua"
local compiler = require("compiler")
local t = require("support")

local IMPORTED = [=[
struct "vec" { float64 "x" } --NOTE
helper [[
double twice(double x) { //NOTE
return 2 * x; /*NOTE*/
}
]]
]=]
local SPEC = [=[
--NOTE
import "geometry.lua"
struct "grain" {
  vec "at",
  key "slab" { value(float64 "h"), computed(int32, "twice(r.at.x) / h //NOTE") },
}
map "push" {
  update(grain "g"), lookup(float64 "kick", "uniform"),
  body = [[
/*NOTE
NOTE*/
g.at.x += kick[0]; //NOTE
]],
}
]=]

local function generate(folder, pattern, replacement)
  t.shell("mkdir -p " .. t.quote(folder))
  t.write(folder .. "/geometry.lua", (IMPORTED:gsub(pattern, replacement)))
  t.write(folder .. "/grains.lua", (SPEC:gsub(pattern, replacement)))
  local quoted = t.quote(folder)
  return select(3, t.tenon(("%s/grains.lua -o %s/out --mpi --depfile deps"):format(quoted, quoted)))
end

t.equal("clean", generate(".", "^", "") .. table.concat({ compiler.errors("grains") }), "")
t.contains("a formula's line", t.read("out/grains-c.c"), '#line 12 "grains.lua"\ng.at.x += kick[0];\n')

local JAPANESE = "\231\178\146\229\173\144"
local FOLDER = "it's a $folder #1: r\195\169 " .. JAPANESE
for title, change in pairs({
  ["CRLF"] = { "\n", "\r\n" },
  ["CR"] = { "\n", "\r" },
  ["byte-order mark"] = { "^", "\239\187\191" },
  ["tabs"] = { "  ", "\t" },
  ["trailing spaces"] = { "\n", " \t\n" },
  ["no last newline"] = { "\n$", "" },
  ["accents and Japanese"] = { "NOTE", "r\195\169sum\195\169 " .. JAPANESE },
  ["Latin-1, a form feed and a right-to-left mark"] = { "NOTE", "\233 \12 \226\128\174" },
  ["directives"] = { "NOTE", "#line 1 what??! _Pragma(%%: it's } & ${stem}" },
}) do
  t.equal(title, generate(FOLDER, change[1], change[2]), "")
  local compare = ("diff -r -x '*.mod' out %s/out && rm -r %s/out"):format(t.quote(FOLDER), t.quote(FOLDER))
  t.equal(title, table.concat({ t.shell(compare) }), "0")
end
t.contains("depfile", t.read("deps"), " it's\\ a\\ $$folder\\ \\#1\\:\\ r\195\169\\ " .. JAPANESE .. "/geometry.lua ")
t.contains("a line break in a path", generate("two\nlines", "^", ""), "a depfile cannot name a path")

t.write("geometry.lua", "\255\254" .. IMPORTED:gsub(".", "%0\0"))
t.contains("UTF-16", select(3, t.tenon("grains.lua -o out")), "geometry.lua: error: the file is UTF-16")

t.write("nested.lua", 'map "m" { output(int8 "y"), body = [[ y = a[b[0]] + 1; ]] }')
t.contains("]] in a formula", select(3, t.tenon("nested.lua -o out")), "in [=[ ]=]")

-- An imported file's name reaches #line.
local ODD = 'a "b\\ ??= *\\.lua'
t.write(ODD, IMPORTED)
t.write("odd.lua", (SPEC:gsub('"geometry.lua"', "[[" .. ODD .. "]]")))
t.equal("an odd name", t.tenon("odd.lua -o out --mpi") .. table.concat({ compiler.errors("odd") }), "0")
t.contains("an odd name", t.read("out/odd-c.c"), [["a \042b\134 \077\077\075 \052\134.lua"]])

-- Every place that takes text refuses these, also when they come from an option.
local PLACES = {
  'struct("s" .. text) { int8 "a" }',
  'arrays "s" { int8("a" .. text) }',
  'struct "s" { int8 "a", key("k" .. text) { "a" } }',
  'struct "s" { int8 "a", quantity "q" { "a" .. text } }',
  'struct "s" { int8 "a", extern { header = "h" .. text } }',
  'struct "s" { int8 "a", extern { header = "h", c = "c" .. text } }',
  'struct "s" { int8 "a", extern { module = "m" .. text } }',
  'struct "s" { int8 "a", extern { module = "m", fortran = "f" .. text } }',
  'map("m" .. text) { output(int8 "y"), body = "y = 1;" }',
  'map "m" { output(int8("y" .. text)), body = ";" }',
  'map "m" { output(int8 "y"), body = "y = 1;" .. text }',
  'struct "s" { int8 "a", key "k" { computed(int8, "1" .. text) } }',
  'helper("int f(void) { return 1; }" .. text)',
}
local ESCAPES = { "\n#error", "\r#error", " // \\\n", " /*", '"', " ??/", " %:error", ' _Pragma("x")', " }", " &\n)" }
for _, place in ipairs(PLACES) do
  t.write("text.lua", 'local text = option("text", "")\n' .. place)
  t.equal(place, t.tenon("text.lua --describe"), 0)
  for _, escape in ipairs(ESCAPES) do
    t.equal(place .. escape, t.tenon("text.lua --describe -D text=" .. t.quote(escape)), 1)
  end
end

t.finish()
