-- Formulas are compiled with <math.h> and <complex.h>, so a spec that has any cannot use their names.
local util = require("tenon.util")

local math_names = {}

-- Each also ends in f and in l. Only a type can clash with one.
local FUNCTIONS = util.set([[
  acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh drem erf erfc exp exp2 expm1 fabs
  fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb isinf isnan j0 j1 jn ldexp lgamma llrint
  llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder
  remquo rint round scalb scalbln scalbn significand sin sinh sqrt tan tanh tgamma trunc y0 y1 yn
  cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog conj cpow cproj creal
  csin csinh csqrt ctan ctanh double_t float_t signgam
]])

local MACROS = util.set([[
  FP_ILOGB0 FP_ILOGBNAN FP_INFINITE FP_NAN FP_NORMAL FP_SUBNORMAL FP_ZERO HUGE_VALF HUGE_VALL
  MATH_ERREXCEPT MATH_ERRNO MAXFLOAT M_1_PI M_2_PI M_2_SQRTPI M_LN10 M_LN2 M_LOG10E M_LOG2E M_PI_2
  M_PI_4 M_SQRT1_2 M_SQRT2 math_errhandling
]])

---@param records tenon.Record[]
---@param maps tenon.Map[]
---@param diagnostics tenon.Diagnostics
function math_names.check(records, maps, diagnostics)
  local named, owners = {}, util.extend({}, maps)
  for _, record in ipairs(records) do
    util.extend(util.extend(named, { record.kind == "struct" and record or nil }), record.members)
    util.extend(util.extend(owners, record.keys), record.quantities)
  end
  for _, owner in ipairs(owners) do
    util.extend(named, owner.operands or {})
  end
  for _, item in ipairs(named) do
    local name = item.name
    local is_typedef = item.kind == "struct" and not item.extern.c
    if MACROS[name] or is_typedef and (FUNCTIONS[name] or FUNCTIONS[name:match("^(.*)[fl]$")]) then
      diagnostics:error(item.place, ("'%s' is defined by <math.h>, which the spec's formulas use"):format(name), name)
    end
  end
end

return math_names
