-- On every Lua, a spec reaches no file or command, and one that asks too much stops with a message.
package.path = arg[1] .. "/tests/generator/?.lua"
local t = require("support")

local function stops(spec, words, lua)
  t.write("spec.lua", spec)
  local status, _, errors = t.shell("timeout 30 " .. t.command("spec.lua -o out", lua))
  t.equal(lua .. ": " .. spec, status, 1)
  t.contains(lua .. ": " .. spec, errors:match("^spec%.lua[:%d]* error: .*"), words)
end

local UNKNOWN = "io os require dofile loadfile load loadstring package debug getfenv setfenv getmetatable setmetatable"
  .. " rawget pcall coroutine collectgarbage print _G arg"
local LONG = 'local long = ("x"):rep(2 ^ 20)\n'

for _, lua in ipairs(t.interpreters()) do
  t.write("spec.lua", (UNKNOWN:gsub("%S+", "local _ = %0\n")))
  local _, _, errors = t.tenon("spec.lua -o out", lua)
  for name in UNKNOWN:gmatch("%S+") do
    t.contains(lua, errors, ("unknown name '%s'"):format(name))
  end
  for _, method in ipairs({ "find", "match", "gmatch", "gsub", "dump" }) do
    stops(('local _ = int8 "a"; ("a"):%s("a*")'):format(method), "attempt to call", lua)
  end
  stops('import "/dev/zero"', "a spec's name ends in .lua", lua)
  stops("\27Lua", "binary", lua)
  stops(LONG .. "while true do long = long .. long end", "too much memory", lua)
  stops(LONG .. 'local _ = ("%s%s"):format(long, long)', "at most 1 MiB", lua)
  stops(LONG .. 'local _ = ("a"):rep(3, long)', "at most 1 MiB", lua)
  stops(LONG .. 'local _ = table.concat({ [2] = long, [3] = long }, "", 2, 3)', "at most 1 MiB", lua)
  stops(LONG .. 'struct "s" { int8 "a", extern { header = long .. "/a.h" } }', "at most 4096 characters", lua)
  stops(LONG .. 'struct "s" { int8 "a", key "k" { long } }', "at most 4096 characters", lua)
  stops("table.insert({}, -2 ^ 31 + 2, 1)", "outside its list", lua)

  t.write(
    "spec.lua",
    [[local list = { "c", "a" }
    table.insert(list, 1, "b") table.insert(list, "d") table.sort(list) table.remove(list)
    struct "s" { int8(table.concat(list, "_", 2, 3) .. ("x"):rep(2, "y") .. ("%d"):format(4 / 2)) }]]
  )
  t.contains(lua .. "'s library", select(2, t.tenon("spec.lua --describe", lua)), "int8 b_cxyx2\n")
end

stops(LONG .. "while true do long:upper() end", "runs too long", t.lua)

local function members(count)
  return ('local list = {} for i = 1, %d do list[i] = int8("m" .. i) end\n'):format(count)
end
local KEYS = 'for i = 1, %d do list[#list + 1] = key("k" .. i) { "m1" } end arrays "g" (list)'
stops(members(1) .. KEYS:format(1001), "at most 1000 keys", t.lua)
stops(members(64) .. KEYS:format(1000), "more than 200000 arguments", t.lua)
stops(members(4096) .. 'struct "s" (list) for i = 1, 50 do struct("s" .. i) { s "s" } end', "200000 members", t.lua)

t.finish()
