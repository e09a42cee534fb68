struct "vec3" { float64 "x", float64 "y", float64 "z" }

struct "part" {
  vec3 "pos", vec3 "vel", float64 "e_rot", int32 "tag", int32 "loc",
  key "loc",
  quantity "e_rot",
}
