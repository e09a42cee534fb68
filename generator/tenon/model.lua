-- Turns a loaded spec into all that the templates need to know, or reports why it cannot.
local names = require("tenon.model.names")
local procedures = require("tenon.model.procedures")
local types = require("tenon.model.types")
local util = require("tenon.util")

---@class tenon.Model
---@field stem string
---@field builtin boolean the spec of the scalar routines, which every other one builds on
---@field records tenon.Record[]
---@field structs tenon.Record[]
---@field keys tenon.Key[] keys and quantities that have procedures
---@field key_index table<tenon.Key, integer> from 0
---@field procedures tenon.Procedure[]
---@field collectives tenon.Procedure[]? those of STEM_mpi, if it is wanted
---@field keys_function string leads Fortran to the keys; its name changes whenever they do

local model = {}

--- Text that is equal for equal types.
---@param record tenon.Record
---@return string
function model.layout_text(record)
  local members = util.map(record.members, function(member)
    local of = member.type.kind == "scalar" and member.type.name
      or util.fingerprint(model.layout_text(member.type --[[@as tenon.Record]]))
    return table.concat({ of, member.name, member.form or "", table.concat(member.extents, ",") }, " ")
  end)
  return record.name .. "{" .. table.concat(members, ";") .. "}"
end

---@param spec tenon.Spec
---@param diagnostics tenon.Diagnostics
---@param with_mpi boolean?
---@return tenon.Model? model nil if the spec has a mistake
function model.build(spec, diagnostics, with_mpi)
  local builtin = spec.has_scalars and spec.stem == "tenon"
  local problem = not builtin and names.unusable_for_stem(spec.stem)
  if problem and spec.source.lines[1] then
    diagnostics:error(
      { source = spec.source },
      ("the file's name becomes the module's, and '%s' %s"):format(spec.stem, problem)
    )
  elseif spec.has_scalars and not builtin then
    diagnostics:error(
      { source = spec.source },
      "scalar_routines() is for Tenon's own spec; every spec has them already"
    )
  end
  local records = types.check(spec, diagnostics)
  local list, collectives =
    procedures.derive(util.with(spec, { stem = problem and "spec" or spec.stem }), records, diagnostics, with_mpi)
  if #diagnostics.mistakes == 0 and #records == 0 and not builtin then
    diagnostics:error({ source = spec.source }, "the spec declares no struct and no arrays")
  end
  if #diagnostics.mistakes > 0 then
    return nil
  end

  local keys, key_index, facts = {}, {}, util.map(records, model.layout_text)
  for _, procedure in ipairs(list) do
    local key = procedure.key
    if key and not key_index[key] then
      key_index[key] = #keys
      keys[#keys + 1] = key
      facts[#facts + 1] = procedure.subject.name .. key.name .. procedure.doc
    end
  end
  return {
    stem = spec.stem,
    builtin = builtin,
    records = records,
    structs = util.map(records, function(record)
      return record.kind == "struct" and record
    end),
    keys = keys,
    key_index = key_index,
    procedures = list,
    collectives = with_mpi and not builtin and collectives or nil,
    keys_function = ("tenon_keys_%s_%s"):format(spec.stem, util.fingerprint(table.concat(facts, "\n"))),
  }
end

return model
