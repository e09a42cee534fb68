-- Each code sample in the docs is a piece of a file that the tests run, named on the line above it.
package.path = arg[1] .. "/tests/generator/?.lua"
local t = require("support")

local function unindented(text)
  return (("\n" .. text):gsub("\n +", "\n"))
end

local _, pages = t.shell(("ls %s/README.md %s/docs/*.md"):format(t.quote(t.root), t.quote(t.root)))
for page in pages:gmatch("[^\n]+") do
  local text = t.read(page)
  for above, language, sample in text:gmatch("([^\n]*)\n```(%w+)\n(.-)```") do
    if language ~= "sh" and language ~= "text" then
      local source = t.read(t.root .. "/" .. (above:match("^<!%-%- (%S+) %-%->$") or "no file named"))
      t.equal(page .. ": " .. sample, source and unindented(source):find(unindented(sample), 1, true) ~= nil, true)
    end
  end
  for link in text:gmatch("%]%(([^)#:]+)[)#]") do
    t.equal(page .. " links to " .. link, t.shell("test -e " .. t.quote(page:match("^.*/") .. link)), 0)
  end
end

t.finish()
