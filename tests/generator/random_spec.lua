-- Prints a valid spec that depends only on the seed: lua random_spec.lua SEED [STRUCTS]
local state = tonumber(arg[1]) * 7919 + 13
local struct_count = tonumber(arg[2] or 4)

local function random(limit)
  state = state * 48271 % 2147483647
  return state % limit + 1
end

local scalars = {}
for name in ("bool bool32 int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64"):gmatch("%S+") do
  scalars[#scalars + 1] = { name = name, paths = { "" } }
end
scalars[#scalars + 1] = { name = "complex64", paths = {} }
scalars[#scalars + 1] = { name = "complex128", paths = {} }

local structs = {}

local function declare(word, name)
  local items, paths = { 'int16 "m0"' }, { "m0" }
  for m = 1, random(6) do
    local of = #structs > 0 and random(5) == 1 and structs[random(math.min(#structs, 3))] or scalars[random(#scalars)]
    local extents, subscripts = "", ""
    for _ = 1, random(4) == 1 and random(2) or 0 do
      local extent = random(3)
      extents = ("%s[%d]"):format(extents, extent)
      subscripts = ("%s[%d]"):format(subscripts, random(extent) - 1)
    end
    local member = ('%s "m%d"'):format(of.name, m)
    if word == "arrays" and random(4) == 1 then
      member = ("%s(%s)"):format(random(2) == 1 and "planes" or "rows", member)
    else
      member = member .. " " .. extents
      for _, path in ipairs(of.paths) do
        paths[#paths + 1] = "m" .. m .. subscripts .. (path == "" and "" or "." .. path)
      end
    end
    table.insert(items, random(#items + 1), member)
  end
  for k = 1, 3 do
    local parts = {}
    for p = 1, random(k * 2) do
      parts[p] = ('%s"%s"'):format(random(3) == 1 and "descending " or "", paths[random(#paths)])
    end
    items[#items + 1] = ('key "k%d" { %s }'):format(k, table.concat(parts, ", "))
  end
  print(('%s "%s" {\n  %s,\n}'):format(word, name, table.concat(items, ",\n  ")))
  return { name = name, paths = paths }
end

for s = 1, struct_count do
  structs[s] = declare("struct", "s" .. s)
end
declare("arrays", "group")
