-- Whatever one edit does to a valid spec, the answer is a message, or output that compiles.
-- For a longer run: lua mutants.lua ROOT LUA ROUNDS SEED
package.path = arg[1] .. "/tests/generator/?.lua"
local compiler = require("compiler")
local t = require("support")

local rounds, state = tonumber(arg[3] or 30), tonumber(arg[4] or 1)

local function random(limit)
  state = state * 48271 % 2147483647
  return state % limit + 1
end

local function any(list)
  return list[random(#list)]
end

local function matches(text, pattern)
  local found = {}
  for match in text:gmatch(pattern) do
    found[#found + 1] = match
  end
  return found
end

local VALID = {
  t.read(t.root .. "/examples/projects/formulas/gas.lua"),
  [[
struct "cell" { int16 "id" [2], bool "live" }
arrays "cloud" {
  cell "home", float32 "at" [3], planes(int8 "q"), rows(uint16 "w"),
  key "k" { descending "home.id[1]", value(int64 "base"), computed(uint8, "r.at[0] - base") },
}
map "blend" {
  input(cell "from" [2]), output(complex64 "z"), value(bool "on"), lookup(int32 "tab", "uniform", "shared"),
  body = "if (!on) return; /* then */ z = tab[tab_length - 1] + from[0].id[0];",
}
]],
  [[
struct "tag" { uint8 "bits" [2][3], complex128 "phase", quantity "phase" }
struct "grain" { bool32 "on", tag "label" [option("tags", 2)], key "label[1].bits[0][2]" }
]],
}

-- Names that generated code, C or Fortran use too.
local NAMES = matches(
  [[pin unpin helper migrate index r comm destination needed capacity n a i in args stat size shape merge kind
  probe trial gamma y0 log logf M_SQRT2 I complex real result data tab_length q_m at_out map sort copy mpi
  mutant mutant_mpi mutant_pin mutant_migrate mutant_blend_cached mutant_push_cached c_loc c_ptr MPI_Comm X]],
  "%S+"
)
local WORDS = matches(
  [[bool bool32 int8 uint64 float32 complex64 struct arrays key quantity input output update value lookup
  planes rows descending computed helper map extern import option nil]],
  "%S+"
)
local PIECES = matches([[, { } " ' ( ) . ; [0] [2] 7 ={} nil \ \n \r /* */ // # ??/ %: & ! ]=] _ x]], "%S+")

--- Replaces one of the pattern's matches.
local function replace_one(spec, pattern, replacement)
  local wanted, seen = random(#matches(spec, pattern)), 0
  return (
    spec:gsub(pattern, function(match)
      seen = seen + 1
      return seen == wanted and replacement(match) or nil
    end)
  )
end

local function renamed(spec)
  return (spec:gsub("%f[%w_]" .. any(matches(spec, '"([%w_]+)"')) .. "%f[^%w_]", any(NAMES)))
end

local EDITS = {
  renamed,
  function(spec)
    return renamed(renamed(spec))
  end,
  function(spec)
    return replace_one(spec, "%l%w+%f[ (]", function()
      return any(WORDS)
    end)
  end,
  function(spec)
    return replace_one(spec, "%[%d%]", function(extent)
      return any({ "", "[1]", "[0]", "[4096]", "[2.0]", "[1e99]", extent:rep(4) })
    end)
  end,
  function(spec)
    return replace_one(spec, "[^,\n]+,?", function(item)
      return item:rep(any({ 0, 0, 2 }))
    end)
  end,
  function(spec)
    local at = random(#spec)
    return spec:sub(1, at) .. any(PIECES) .. spec:sub(at + random(4))
  end,
}

--- Broken formula text is the compiler's to report, but at the spec's line.
local function blames_the_spec(errors)
  local first = errors:match("[^\n]*error: .*") or ""
  return first:sub(1, first:find("\n[^\n]*error: ")):find("%f[%w]mutant%.lua:%d+:") ~= nil
end

local accepted = 0
for _ = 1, rounds do
  local spec = any(EDITS)(any(VALID))
  t.write("mutant.lua", spec)
  local status, _, errors = t.tenon("mutant.lua -o out --mpi")
  if status == 0 then
    accepted = accepted + 1
    local in_c, in_fortran = compiler.errors("mutant")
    t.equal(spec, errors .. (blames_the_spec(in_c) and "" or in_c) .. in_fortran, "")
  else
    local is_message = errors:find("^mutant%.lua:?%d*: error: ") and not errors:find("traceback")
    t.equal(spec .. errors, is_message and status, 1)
  end
end
print(("%d of %d mutants were accepted"):format(accepted, rounds))
t.equal("both answers occur", accepted > rounds / 10 and accepted < rounds * 0.9, true)

t.finish()
