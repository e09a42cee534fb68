struct "vec3" { float64 "x", float64 "y", float64 "z" }

helper [[
  double dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
]]

struct "part" {
  vec3 "pos", vec3 "vel", int32 "species",
  key "cell" {
    value(float64 "h"), value(int32 "side"),
    computed(int32, "1 + tenon_grid3(r.pos.x / h, r.pos.y / h, r.pos.z / h, side, side, side)"),
  },
  quantity "energy" {
    lookup(float64 "mass", "scattered"),
    computed(float64, "mass[r.species - 1] * dot(r.vel, r.vel) / 2"),
  },
}

map "push" {
  update(part "p"), value(float64 "dt"), lookup(float64 "drag" [2], "scattered"),
  body = [[
    p.vel.x -= dt * drag[p.species - 1] * p.vel.x;
    p.pos.x += dt * p.vel.x;
  ]],
}
