import "test_shared.lua"

struct "particle" {
  point "pos", point "vel", float64 "e_rot", int32 "tag", int32 "loc",
  key "loc",
  key "fastest" { "loc", descending "vel.x" },
  key "wide" { "pos.x", descending "pos.y", "pos.z", "e_rot", descending "loc" },
  quantity "e_rot", quantity "tag",
}

-- Records of awkward sizes and alignments, each with its key in the first byte.
for _, size in ipairs { 1, 3, 13, 20, 37, 200, 384, 4096, 5000 } do
  struct("bytes" .. size) { uint8 "k", size > 1 and uint8 "rest" [size - 1], key "k" }
end

-- Narrow enough to ride along with its key.
struct "token" { int32 "loc", int32 "tag", key "loc" }

-- With padding after kind, alive, y and code.
struct "padded" {
  int8 "kind", float64 "x", bool "alive", bool32 "ok", float32 "y", int64 "id", uint32 "code",
  key "kind", key "x", key "ok", key "y", key "id", key "code",
  key "kind_down" { descending "kind" }, key "x_down" { descending "x" }, key "y_down" { descending "y" },
  key "id_down" { descending "id" }, key "code_down" { descending "code" }, key "alive_down" { descending "alive" },
}

arrays "cloud" {
  int32 "cell", float64 "x" [option("dims", 3)], planes(float64 "q"), rows(float32 "w"),
  particle "p", int8 "kind",
  key "cell",
  key "mixed" { descending "kind", "cell", "x[1]" },
  key "inner" { "p.loc" },
  quantity "height" { "x[2]" },
}
