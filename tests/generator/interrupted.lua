-- A run that fails or is killed leaves the old files whole, and the next run works.
package.path = arg[1] .. "/tests/generator/?.lua"
local t = require("support")

t.write("grains.lua", 'struct "grain" { int32 "kind" [option("kinds", 1)], key "kind[0]" }')
t.tenon("grains.lua -o old --mpi")
local RUN = "grains.lua -o out --mpi -D kinds=2"

local function survives(title, command, words)
  t.shell("rm -rf out && cp -r old out")
  local status, _, errors = t.shell(command)
  t.equal(title .. " fails", status ~= 0 and not errors:find("traceback"), true)
  t.contains(title, errors, words)
  t.equal(title .. " keeps the old files", select(2, t.shell("diff -r -x '*.partial' old out")), "")
  t.equal(title .. ", then a run", t.tenon(RUN) .. t.tenon(RUN .. " --check"), "00")
  t.equal(title .. " leaves nothing", select(2, t.shell("find out -name '*.partial'")), "")
end

survives("a full disk", "ln -s /dev/full out/grains.F90.partial; " .. t.command(RUN), "No space left")
survives("a signal while writing", "ulimit -c 0; ulimit -f 16; " .. t.command(RUN) .. " || exit 1", "")
survives("a depfile in no folder", t.command(RUN .. " --depfile none/deps"), "cannot write none/deps")
survives("a depfile over a folder", t.command(RUN .. " --depfile old"), "cannot replace old")
survives("a depfile over the spec", t.command(RUN .. " --depfile grains.lua"), "Tenon did not write it")

-- The signal comes once the run has opened the pipe, and so while it writes.
for signal, words in pairs({ INT = "tenon: interrupted", KILL = "" }) do
  local command = "mkfifo out/grains.h.partial out/grains.F90.partial; %s & cat out/grains.h.partial >/dev/null;"
    .. " kill -%s $!; exec 3<>out/grains.F90.partial; wait $!; status=$?; find out -type p -delete; exit $status"
  survives("SIG" .. signal, command:format(t.command(RUN), signal), words)
end

t.equal("a depfile is replaced", t.tenon(RUN .. " --depfile deps") .. t.tenon(RUN .. " --depfile deps"), "00")

t.finish()
