-- What the sources of STEM_mpi show: the usual views, of the collective procedures alone.
local c = require("tenon.views.c")
local fortran = require("tenon.views.fortran")
local scalars = require("tenon.scalars")
local util = require("tenon.util")

local mpi = {}

-- The runtime knows C's communicator from Fortran's handle by the tag.
local HANDLE = scalars.named.int32
local C_COMM = util.with(HANDLE, { c = "MPI_Comm", tag = "TENON_RECORD" })
local F08_COMM = util.with(HANDLE, { fortran = "type(tenon_comm)" })

--- The model with only its collective procedures, once for each type of communicator.
---@param model tenon.Model
---@param comms tenon.Scalar[]
---@return tenon.Model
local function collective_model(model, comms)
  local procedures = {}
  for _, procedure in ipairs(model.collectives) do
    for _, comm in ipairs(comms) do
      local parameters = util.map(procedure.parameters, function(parameter)
        return parameter.argument[1] == "comm" and util.with(parameter, { type = comm }) or parameter
      end)
      procedures[#procedures + 1] = util.with(procedure, { parameters = parameters })
    end
  end
  return util.with(model, { procedures = procedures })
end

--- Rows for output.render: the file's suffix, its view, its language and its template's suffix.
---@param model tenon.Model
---@return table[]
function mpi.files(model)
  local c_view = c.view(collective_model(model, { C_COMM }))
  for _, view in ipairs(c_view.functions) do
    view.key = view.key:gsub("^&tenon_keys%[(%d+)%]$", model.keys_function .. "(%1)")
  end
  local fortran_view = fortran.view(collective_model(model, { F08_COMM, HANDLE }))
  fortran_view = util.with(fortran_view, {
    stem = model.stem .. "_mpi",
    base = model.stem,
    glue = "tenon_mpi_glue",
    types = util.with(fortran_view.types, { defined = {} }),
  })
  return {
    { "_mpi.h", c_view, "c" },
    { "_mpi-c.c", c_view, "c" },
    { "_mpi.F90", fortran_view, "fortran", ".F90" },
  }
end

return mpi
