-- The one table of scalar types.
local util = require("tenon.util")

---@class tenon.Scalar
---@field kind "scalar"
---@field name string in a spec
---@field suffix string
---@field class "bool"|"int"|"uint"|"real"|"complex"
---@field size integer
---@field align integer
---@field c string
---@field fortran string
---@field tag string the runtime's name for it

local scalars = {
  ---@type tenon.Scalar[]
  list = {},
  ---@type table<string, tenon.Scalar>
  named = {},
}

for _, row in ipairs({
  { "bool", "b8", "bool", 1, "bool", "logical(c_bool)" },
  { "bool32", "b32", "bool", 4, "tenon_bool32", "logical(tenon_bool32)" },
  { "int8", "i8", "int", 1, "int8_t", "integer(c_int8_t)" },
  { "int16", "i16", "int", 2, "int16_t", "integer(c_int16_t)" },
  { "int32", "i32", "int", 4, "int32_t", "integer(c_int32_t)" },
  { "int64", "i64", "int", 8, "int64_t", "integer(c_int64_t)" },
  { "uint8", "u8", "uint", 1, "uint8_t", "integer(c_int8_t)" },
  { "uint16", "u16", "uint", 2, "uint16_t", "integer(c_int16_t)" },
  { "uint32", "u32", "uint", 4, "uint32_t", "integer(c_int32_t)" },
  { "uint64", "u64", "uint", 8, "uint64_t", "integer(c_int64_t)" },
  { "float32", "f32", "real", 4, "float", "real(c_float)" },
  { "float64", "f64", "real", 8, "double", "real(c_double)" },
  { "complex64", "c64", "complex", 8, "tenon_complex64", "complex(c_float_complex)" },
  { "complex128", "c128", "complex", 16, "tenon_complex128", "complex(c_double_complex)" },
}) do
  local scalar = {
    kind = "scalar",
    name = row[1],
    suffix = row[2],
    class = row[3],
    size = row[4],
    align = row[3] == "complex" and math.floor(row[4] / 2) or row[4],
    c = row[5],
    fortran = row[6],
    tag = "TENON_" .. row[2]:upper(),
  }
  scalars.list[#scalars.list + 1] = scalar
  scalars.named[scalar.name] = scalar
end

---@param scalar tenon.Scalar
---@param selection string names of classes or of types
---@return boolean
function scalars.is(scalar, selection)
  local wanted = util.set(selection)
  return wanted[scalar.class] or wanted[scalar.name] or false
end

---@param selection string names of classes or of types
---@return tenon.Scalar[]
function scalars.select(selection)
  return util.map(scalars.list, function(scalar)
    return scalars.is(scalar, selection) and scalar
  end)
end

--- What values of this type add up in.
---@param scalar tenon.Scalar
---@return tenon.Scalar
function scalars.sum_of(scalar)
  local sums = { uint = "uint64", real = "float64", complex = "complex128" }
  return scalars.named[sums[scalar.class] or "int64"]
end

return scalars
