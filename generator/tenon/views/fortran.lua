-- What the Fortran source shows: one specific procedure for each signature, under generic names.
local fortran_types = require("tenon.views.fortran_types")
local procedures = require("tenon.model.procedures")
local scalars = require("tenon.scalars")
local util = require("tenon.util")

local fortran = {}

-- Outputs are inout, since a refused call leaves them as they were.
local INTENTS = { read = "in", value = "in", write = "inout", update = "inout", result = "inout", absent = "in" }

--- A constant for C, in pieces that each fit a line.
---@param text string
---@return string
local function c_string(text)
  local pieces = {}
  for at = 1, #text, 100 do
    pieces[#pieces + 1] = '"' .. text:sub(at, at + 99) .. '"'
  end
  return table.concat(pieces, " // ") .. " // c_null_char"
end

--- The addresses of the first element, and of the last along each dimension. An array is never
--- passed on whole, since a compiler may then copy it on the host, wherever it lives.
---@param parameter tenon.Parameter
---@param index integer
---@return string[]
local function corners(parameter, index)
  -- The program's own type may have bound procedures, and then cannot be passed as type(*).
  local address, list = parameter.type.interoperable == false and "c_loc" or "tenon_at", {}
  for corner = 0, parameter.rank do
    local subscripts = {}
    for dimension = 1, parameter.rank do
      subscripts[dimension] = dimension == corner and ("args(%d)%%extents(%d)"):format(index, dimension) or "1"
    end
    list[#list + 1] = ("%s(%s%s)"):format(address, parameter.name, fortran_types.subscripts(subscripts))
  end
  return list
end

---@param parameter tenon.Parameter
---@param dim "dim"|"dim?"|"whole"|nil
---@return string[]
local function description(parameter, dim)
  local of = parameter.type
  local items = { "tenon_" .. parameter.argument[3], (of.tag or "TENON_RECORD"):lower(), of.size }
  if parameter.rank > 0 then
    items[#items + 1] = ("shape(%s, c_int64_t)"):format(parameter.name)
  end
  if parameter.form == "planes" then
    items[#items + 1] = "axis=1"
  elseif parameter.form == "matrix" and dim ~= "whole" then
    items[#items + 1] = "axis=dim"
  elseif #parameter.extents > 0 then
    items[#items + 1] = ("required=[%s]"):format(table.concat(fortran_types.reversed(parameter.extents), ", "))
  end
  return items
end

---@param parameter tenon.Parameter
---@param index integer
---@param procedure tenon.Procedure
---@param count tenon.Scalar the type of `kept`
---@return table
local function dummy_view(parameter, index, procedure, count)
  local argument = parameter.argument
  local retyped = { count = count, truth = scalars.named.bool32 }
  parameter = util.with(parameter, { type = retyped[argument[2]] })
  -- Only one of the two widths can be optional, or a call without it would be ambiguous.
  local optional = (argument.optional or argument.defaulted) and not (argument[2] == "count" and count.size == 8)
  local any_integer = argument[2] == "integer"
  local attributes = { any_integer and "class(*)" or fortran_types.type(parameter.type) }
  if not argument.returned then
    attributes[#attributes + 1] = ("intent(%s)"):format(INTENTS[argument[3]])
  elseif parameter.rank > 0 then
    attributes[#attributes + 1] = "allocatable"
  end
  attributes[#attributes + 1] = optional and "optional" or nil
  attributes[#attributes + 1] = not any_integer and "target" or nil
  return {
    name = parameter.name,
    index = index,
    slot = parameter.slot,
    present = argument[3] ~= "absent",
    returned = argument.returned or false,
    attributes = attributes,
    shape = fortran_types.deferred(parameter.rank),
    optional = optional or false,
    any_integer = any_integer,
    on_device = argument[3] ~= "value" and argument[3] ~= "absent" and not argument.returned,
    description = description(parameter, procedure.operation.rank2),
    corners = corners(parameter, index),
    corner_count = parameter.rank + 1,
  }
end

--- The types whose layout a procedure must check before it runs.
---@param procedure tenon.Procedure
---@return string[]
local function checkers(procedure)
  local seen = {}
  return util.map(procedure.parameters, function(parameter)
    local of = parameter.type
    local is_new = of.interoperable == false and not seen[of]
    seen[of] = true
    return is_new and fortran_types.checker(of --[[@as tenon.Record]])
  end)
end

---@param procedure tenon.Procedure
---@param count tenon.Scalar
---@param model tenon.Model
---@return table
local function specific_view(procedure, count, model)
  local dummies = util.map(procedure.parameters, function(parameter, index)
    return dummy_view(parameter, index, procedure, count)
  end)
  ---@param wanted string?
  ---@return string[]
  local function names_of(wanted)
    return util.map(dummies, function(dummy)
      return (not wanted or dummy[wanted]) and dummy.name
    end)
  end
  local result, of
  local passed = util.map(procedures.fortran_order(procedure.parameters), function(index)
    local dummy = dummies[index]
    if dummy.returned then
      result, of = dummy, procedure.parameters[index].type
    end
    return dummy.present and not dummy.returned and dummy.name
  end)
  local dim = procedure.form and procedure.operation.rank2 ~= "whole" and procedure.operation.rank2
  return {
    doc = procedure.doc,
    kind = result and "function" or "subroutine",
    arguments = util.extend(passed, util.words((dim and "dim " or "") .. "ctx stat errmsg")),
    suffix = result and (" result(%s)"):format(result.name) or "",
    result = result
        and { name = result.name, is_array = result.shape ~= "", zero = of.class == "bool" and ".false." or "0" }
      or false,
    dim = dim and (dim == "dim?" and ", optional" or "") or false,
    dummies = dummies,
    count = #dummies,
    device_arrays = names_of("on_device"),
    checkers = checkers(procedure),
    run = procedure.run,
    signature = c_string(("%s(%s)"):format(procedure.generic, table.concat(names_of(), ","))),
    key = procedure.key and ("tenon_key_at(%d_c_int)"):format(model.key_index[procedure.key]) or "c_null_ptr",
  }
end

---@param procedure tenon.Procedure
---@return tenon.Scalar[]
local function count_types(procedure)
  for _, argument in ipairs(procedure.operation.args) do
    if argument[2] == "count" then
      return scalars.select("int32 int64")
    end
  end
  return { scalars.named.int64 }
end

---@param model tenon.Model
---@return table
function fortran.view(model)
  local generics, by_name, specifics, arrays, runs = {}, {}, {}, {}, {}
  local serial = {}
  --- Adds a specific to its generic, and returns its private name.
  ---@param generic string
  ---@param verb string
  ---@return string
  local function enrol(generic, verb)
    if not by_name[generic:lower()] then
      generics[#generics + 1] = { name = generic, specifics = {} }
      by_name[generic:lower()] = generics[#generics]
    end
    serial[verb] = (serial[verb] or 0) + 1
    local name = ("tenon_%s_%d"):format(verb, serial[verb])
    table.insert(by_name[generic:lower()].specifics, name)
    return name
  end

  for _, procedure in ipairs(model.procedures) do
    for _, count in ipairs(procedure.generic and count_types(procedure) or {}) do
      local specific = specific_view(procedure, count, model)
      specific.name = enrol(procedure.generic --[[@as string]], procedure.operation.name)
      specifics[#specifics + 1] = specific
      runs[procedure.run] = true
    end
    -- Whatever can be copied can be allocated.
    if procedure.generic and procedure.operation.name == "copy" then
      local rank = procedure.parameters[1].rank
      arrays[#arrays + 1] = {
        allocate = enrol(model.stem .. "_allocate", "allocate"),
        free = enrol(model.stem .. "_free", "free"),
        type = fortran_types.type(procedure.parameters[1].type),
        size = procedure.subject.size,
        shape = fortran_types.deferred(rank),
        rank = rank,
        extents = rank == 1 and { "n" } or { "m", "n" },
      }
    end
  end
  return {
    stem = model.stem,
    base = model.builtin and "tenon_runtime" or "tenon",
    glue = "tenon_glue",
    types = fortran_types.view(model),
    has_keys = #model.keys > 0,
    keys_function = model.keys_function,
    runs = util.sorted_keys(runs),
    generics = generics,
    specifics = specifics,
    arrays = arrays,
  }
end

return fortran
