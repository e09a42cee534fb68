-- Templates have holes and loops, and no other logic. A name that the view lacks is an error.
--
--   ${a.b}           a string or a number; a list is joined with commas
--   @for x in a.b    repeats the lines up to @end
--   @if a.b          keeps the lines up to @else or @end unless a.b is false or an empty list
--   @include name    the lines of name.in
local util = require("tenon.util")

local template = {}

---@class tenon.Block
---@field [integer] tenon.Block|string
---@field variable string?
---@field path string?
---@field otherwise tenon.Block?

---@param text string
---@return tenon.Block
local function parse(text)
  local open = { {} }
  for _, line in ipairs(util.lines(text)) do
    local variable, path = line:match("^@for (%S+) in (%S+)$")
    path = path or line:match("^@if (%S+)$")
    if path then
      local block = { variable = variable, path = path }
      table.insert(open[#open], block)
      open[#open + 1] = block
    elseif line == "@else" then
      open[#open].otherwise = {}
      open[#open] = open[#open].otherwise
    elseif line == "@end" then
      open[#open] = nil
    else
      table.insert(open[#open], (assert(not line:find("^@") and line, "unknown directive: " .. line)))
    end
  end
  assert(#open == 1, "a template's @end lines do not match")
  return open[1]
end

---@param scope table
---@param path string
---@return any
local function look_up(scope, path)
  local value = scope
  for name in path:gmatch("[^.]+") do
    value = value[name]
    if value == nil then
      error(("the template uses '%s', which its view lacks"):format(path), 0)
    end
  end
  return value
end

---@param block tenon.Block
---@param scope table
---@param lines string[]
local function expand(block, scope, lines)
  for _, item in ipairs(block) do
    if type(item) == "string" then
      lines[#lines + 1] = item:gsub("%${(.-)}", function(path)
        local value = look_up(scope, path)
        return type(value) == "table" and table.concat(value, ", ") or assert(value, path .. " is false")
      end)
    elseif item.variable then
      for _, value in ipairs(look_up(scope, item.path)) do
        expand(item, setmetatable({ [item.variable] = value }, { __index = scope }), lines)
      end
    else
      local value = look_up(scope, item.path)
      local holds = value and (type(value) ~= "table" or next(value) ~= nil)
      expand(holds and item or item.otherwise or {}, scope, lines)
    end
  end
end

---@param path string
---@return string text with its inclusions made
---@return string[] paths of the files that were read
function template.load(path)
  local paths = { path }
  local text = assert(util.read(path)):gsub("@include (%S+)\n", function(name)
    paths[#paths + 1] = path:match("^.*/") .. name .. ".in"
    return (assert(util.read(paths[#paths])))
  end)
  return text, paths
end

---@param text string
---@param view table
---@return string[] lines
function template.render(text, view)
  local lines = {}
  expand(parse(text), view, lines)
  return lines
end

return template
