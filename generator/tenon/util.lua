-- Lists, sets and files.
local util = {}

---@generic T, U
---@param list T[]
---@param f fun(item: T, index: integer): U|false|nil
---@return U[] results those that are neither nil nor false
function util.map(list, f)
  local results = {}
  for index, item in ipairs(list) do
    results[#results + 1] = f(item, index) or nil
  end
  return results
end

---@generic T
---@param list T[]
---@param more T[]
---@return T[] list
function util.extend(list, more)
  for _, item in ipairs(more) do
    list[#list + 1] = item
  end
  return list
end

---@param numbers integer[]
---@return integer
function util.product(numbers)
  local product = 1
  for _, number in ipairs(numbers) do
    product = product * number
  end
  return product
end

---@param base table
---@param changes table
---@return any copy
function util.with(base, changes)
  local copy = {}
  for _, source in ipairs({ base, changes }) do
    for key, value in pairs(source) do
      copy[key] = value
    end
  end
  return copy
end

---@param text string
---@return string[]
function util.words(text)
  local words = {}
  for word in text:gmatch("%S+") do
    words[#words + 1] = word
  end
  return words
end

---@param text string words between spaces
---@return table<string, boolean>
function util.set(text)
  local set = {}
  for _, word in ipairs(util.words(text)) do
    set[word] = true
  end
  return set
end

--- Numbers, then strings: `pairs` has no fixed order, and output must.
---@param map table
---@return any[]
function util.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then
      return type(a) < type(b)
    end
    return type(a) == "number" and a < b or type(a) ~= "number" and tostring(a) < tostring(b)
  end)
  return keys
end

---@param text string
---@return string[]
function util.lines(text)
  local lines = {}
  for line in (text:gsub("\n$", "") .. "\n"):gmatch("(.-)\n") do
    lines[#lines + 1] = line
  end
  return lines
end

--- Twelve hex digits that change when the text does, alike on every Lua.
---@param text string
---@return string
function util.fingerprint(text)
  local a, b = 1, 1
  for i = 1, #text do
    a = (a * 65599 + text:byte(i)) % 16777213
    b = (b * 92821 + text:byte(i)) % 16777199
  end
  return ("%06x%06x"):format(a, b)
end

---@param path string
---@param limit integer? the most bytes to read
---@return string? text
---@return string? problem
function util.read(path, limit)
  local file, problem = io.open(path, "rb")
  if not file then
    return nil, (tostring(problem):gsub("^.*: ", ""))
  end
  local text, failure = file:read(limit or "*a")
  file:close()
  return text or (not failure and "" or nil), failure
end

return util
