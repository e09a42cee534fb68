-- A sample: the particles of a DSMC code, as records and as separate arrays.
struct "vec3" { float64 "x", float64 "y", float64 "z" }

struct "part" {
  vec3 "pos", vec3 "vel", float64 "e_rot", int32 "tag", int32 "loc",
  key "loc",
  key "fastest" { "loc", descending "vel.x" },
  quantity "e_rot",
}

arrays "swarm" {
  int32 "cell", float64 "x" [3], planes(float64 "q"),
  key "cell",
}
