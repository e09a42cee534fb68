struct "tracer" {
  extern { header = "ocean.h", c = "struct tracer", module = "ocean_types", fortran = "tracer_t" },
  int32 "basin", float64 "age", float32 "position" [3],
  key "age",
}
