-- The command line: load the spec, check and name, render.
local Diagnostics = require("tenon.diagnostics")
local describe = require("tenon.describe")
local load_spec = require("tenon.spec.load")
local model_of = require("tenon.model")
local output = require("tenon.output")
local util = require("tenon.util")

local cli = {}

local HELP = [[
Usage: tenon SPEC -o DIR [-D NAME=VALUE]... [--mpi] [--depfile FILE] [--check]
       tenon SPEC --describe [-D NAME=VALUE]...

Writes the C, CUDA and Fortran sources for the types in SPEC, and a test program.

  -o DIR          where the files go
  -D NAME=VALUE   set an option that the spec reads
  --mpi           also write STEM_mpi, the calls across MPI ranks
  --depfile FILE  also write a Make rule that names every file that was read
  --check         write nothing; exit with 1 unless the files in DIR are current
  --describe      write nothing; print the layouts, with padding, and the procedures
  --version       print the version
  --help          print this
]]

---@class tenon.Command
---@field spec string?
---@field folder string?
---@field depfile string?
---@field settings table<string, string>
---@field flags table<string, boolean>

local FLAGS = util.set("--check --describe --mpi --version --help -h")
local VALUED = util.set("-o -D --depfile")

---@param words string[]
---@return tenon.Command? command
---@return string? problem
local function parse(words)
  ---@type tenon.Command, integer
  local command, index = { settings = {}, flags = {} }, 1
  while words[index] do
    local word, value = words[index], nil
    if word:find("^%-D.") then
      word, value = "-D", word:sub(3)
    elseif VALUED[word] then
      index = index + 1
      value = words[index]
    end
    if word == "-D" and value then
      local name, setting = value:match("^([^=]+)=(.*)$")
      if not name then
        return nil, ("-D takes NAME=VALUE, not '%s'"):format(value)
      end
      command.settings[name] = setting
    elseif VALUED[word] and (value or "") == "" then
      return nil, word .. " needs a value"
    elseif word == "-o" then
      command.folder = value
    elseif word == "--depfile" then
      command.depfile = value
    elseif FLAGS[word] then
      command.flags[word] = true
    elseif word:find("^%-") then
      return nil, ("unknown option '%s'"):format(word)
    elseif command.spec then
      return nil, "give one spec at a time"
    else
      command.spec = word
    end
    index = index + 1
  end
  return command
end

---@param problem string
---@return integer status
local function usage_error(problem)
  io.stderr:write("tenon: error: ", problem, "; see tenon --help\n")
  return 2
end

---@param command tenon.Command
---@param root string
---@return integer status
local function generate(command, root)
  local diagnostics = Diagnostics.new()
  local spec = load_spec(assert(command.spec), command.settings, diagnostics)
  local model = model_of.build(spec, diagnostics, command.flags["--mpi"])
  if not model then
    io.stderr:write(diagnostics:report())
    return 1
  elseif command.flags["--describe"] then
    io.stdout:write(describe.text(model))
    return 0
  end
  local folder = assert(command.folder)
  local files = output.render(model, root, folder)
  local problems
  if command.flags["--check"] then
    problems = util.map(output.stale(files), function(path)
      return path .. " is missing or out of date"
    end)
  else
    files[#files + 1] = command.depfile and output.depfile(command.depfile, files, spec.paths, root)
    problems = { output.write(files, folder) }
  end
  for _, problem in ipairs(problems) do
    io.stderr:write("tenon: error: ", problem, "\n")
  end
  return #problems == 0 and 0 or 1
end

---@param words string[]
---@param root string holds templates/ and VERSION
---@return integer status
function cli.main(words, root)
  local command, problem = parse(words)
  if not command then
    return usage_error(tostring(problem))
  elseif command.flags["--help"] or command.flags["-h"] then
    io.stdout:write(HELP)
    return 0
  elseif command.flags["--version"] then
    io.stdout:write("tenon ", assert(util.read(root .. "/VERSION")))
    return 0
  elseif not command.spec then
    return usage_error("name a spec")
  elseif not command.folder and not command.flags["--describe"] then
    return usage_error("say where the files go, with -o DIR")
  elseif command.depfile and (command.spec .. (command.folder or "")):find("[\r\n]") then
    return usage_error("a depfile cannot name a path that has a line break")
  end
  local _, status = xpcall(function()
    return generate(command, root)
  end, function(failure)
    -- Lua turns Ctrl-C into an error. Any other is a fault in Tenon.
    local interrupted = tostring(failure):sub(-#"interrupted!") == "interrupted!"
    io.stderr:write(interrupted and "tenon: interrupted" or debug.traceback(failure), "\n")
    return interrupted and 130 or 70
  end)
  return status
end

return cli
