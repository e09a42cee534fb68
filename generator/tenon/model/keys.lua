-- Resolves the member paths of keys and quantities, such as "vel.x" and "stress[2][0]".
local formulas = require("tenon.model.formulas")
local names = require("tenon.model.names")
local util = require("tenon.util")

---@class tenon.Field
---@field path string
---@field column integer which of a group's members holds it, from 0
---@field offset integer in that column's element
---@field element integer? which of the first member's own elements holds it, from 0
---@field rest string? the path after that member and its subscripts
---@field type tenon.Scalar
---@field descending boolean
---@field computed integer? which of the key's formulas gives it

---@class tenon.Key a key or a quantity
---@field kind "key"|"quantity"|"map"
---@field name string
---@field place tenon.Place
---@field fields tenon.Field[]

local keys = {}

local MOST_FIELDS = 256

---@param member tenon.Member
---@param subscripts string
---@return integer? element
---@return string? problem
local function element_of(member, subscripts)
  local given = {}
  for digits in subscripts:gmatch("%[(%d+)%]") do
    given[#given + 1] = tonumber(digits)
  end
  if #member.extents == 0 and #given > 0 then
    return nil, ("'%s' is not an array"):format(member.name)
  elseif #given ~= #member.extents then
    local example = member.name .. ("[0]"):rep(#member.extents)
    return nil, ("'%s' is an array; name one element, as in '%s'"):format(member.name, example)
  end
  local element = 0
  for i, extent in ipairs(member.extents) do
    if given[i] >= extent then
      return nil, ("a subscript of '%s' is out of range; they run from 0 to %d"):format(member.name, extent - 1)
    end
    element = element * extent + given[i]
  end
  return element
end

---@param record tenon.Record
---@param path string
---@param place tenon.Place
---@param diagnostics tenon.Diagnostics
---@return tenon.Field?
local function resolve(record, path, place, diagnostics)
  local field = { path = path, column = 0, offset = 0 }
  ---@type tenon.Scalar|tenon.Record
  local within = record
  local previous
  for step in (path .. "."):gmatch("(.-)%.") do
    local name, subscripts = step:match("^([^%[]*)(.*)$")
    local member = (within.named or {})[name]
    if name == "" or subscripts:gsub("%[%d+%]", "") ~= "" then
      return diagnostics:error(place, ("'%s' is not a path such as 'vel.x' or 'x[0]'"):format(path), path)
    elseif within.kind == "scalar" then
      return diagnostics:error(
        place,
        ("'%s' has the type %s, so it has no member '%s'"):format(previous, within.name, name),
        name
      )
    elseif not member then
      if not within.damaged then
        local hint = diagnostics:suggest(name, within.named)
        diagnostics:error(place, ("%s has no member '%s'"):format(within.title, name), name, hint)
      end
      return nil
    elseif member.form then
      return diagnostics:error(
        place,
        ("'%s' has an extent known only at run time, so it cannot be used here"):format(name),
        name
      )
    end
    local element, problem = element_of(member, subscripts)
    if not element then
      return diagnostics:error(place, tostring(problem), name)
    end
    if not previous then
      field.element, field.rest = element, path:sub(#step + 1):gsub("%[0+(%d)", "[%1")
    end
    for column, candidate in ipairs(within.kind == "group" and within.members or {}) do
      field.column = candidate == member and column - 1 or field.column
    end
    field.offset = field.offset + (within.kind == "group" and 0 or member.offset) + element * member.type.size
    within, previous = member.type, name
  end
  if within.kind ~= "scalar" then
    local example = path .. "." .. (within.members[1] or { name = "x" }).name
    return diagnostics:error(place, ("'%s' is a struct; name its members, as in '%s'"):format(path, example), path)
  end
  field.type = within
  return field
end

---@param record tenon.Record
---@param node tenon.Node
---@param checker tenon.Checker
---@return tenon.Key?
function keys.check(record, node, checker)
  local title, diagnostics = ("%s '%s'"):format(node.kind, node.name), checker.diagnostics
  local name, parts, operands = assert(node.name), {}, {}
  for _, part in ipairs(node.parts or { node.name }) do
    table.insert(type(part) == "table" and part.role and operands or parts, part)
  end
  local most = node.kind == "key" and MOST_FIELDS or 1
  if #parts == 0 or #parts > most then
    local wanted = most == 1 and "one member" or ("from 1 to %d members"):format(most)
    return diagnostics:error(node.place, ("%s must name %s"):format(title, wanted), name)
  end
  -- key "vel.x" is called vel_x.
  name = node.parts and name or name:gsub("%]", ""):gsub("[%.%[]", "_")
  ---@type tenon.Key
  local key = {
    kind = node.kind --[[@as "key"|"quantity"]],
    name = name,
    place = node.place,
    fields = {},
  }
  local sound = formulas.add_operands(key, title, operands, checker)
  local listed = util.with(node.place, { spans_lines = node.parts ~= nil })
  key.fields = util.map(parts, function(part)
    if type(part) == "table" and part.kind == "computed" then
      return formulas.add_expression(key, title, record, part, checker)
    end
    local descending = type(part) ~= "string"
    local place = descending and part.place or listed
    local field = resolve(record, descending and part.name or part --[[@as string]], place, diagnostics)
    if field and field.type.class == "complex" and node.kind == "key" then
      return diagnostics:error(
        place,
        ("%s uses '%s', but complex numbers have no order"):format(title, field.path),
        field.path
      )
    end
    return field and util.with(field, { descending = descending })
  end)
  if names.malformed(name) and (node.parts or #key.fields > 0) then
    return diagnostics:error(node.place, title .. " " .. names.malformed(name), node.name)
  elseif #key.fields == #parts and #operands > 0 and not key.formulas then
    return diagnostics:error(node.place, title .. " takes values or tables, but computes nothing", node.name)
  end
  return sound and #key.fields == #parts and key or nil
end

return keys
