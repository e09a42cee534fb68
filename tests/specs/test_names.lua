-- Names that generated code, C's library, CUDA or Fortran's intrinsics use too.
struct "dim" {
  int32 "key", int64 "size", int16 "n", float32 "order",
  key "key", key "size", key "n", key "order", quantity "size", quantity "order",
}
struct "order" { dim "dim", dim "a" [2], bool32 "stat", key "stat", key "a[1].n", quantity "stat" }
struct "shape" { order "order", complex64 "I", uint64 "index", key "index", quantity "I", quantity "index" }
struct "float3" { float32 "x", float32 "y", float32 "z", key "z" }
struct "time" { bool "present", key "present" }

arrays "args" {
  int32 "n", int32 "size", float64 "ctx", int8 "order" [2][3], planes(int16 "starts"), rows(bool "kept"),
  int64 "starts_m", shape "shape", float32 "a", float32 "a_out", int32 "keys", int32 "c_loc",
  key "n", key "both" { "order[1][2]", "shape.index" }, quantity "ctx",
}
