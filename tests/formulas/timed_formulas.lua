import "../bench/timed.lua"

struct "pair" { float32 "a", float32 "b" }

-- `loc` holds what the key "cell" computes.
struct "mote" {
  vec3 "pos", vec3 "vel", float64 "mass", int32 "tag", int32 "loc",
  key "loc",
  key "cell" {
    value(float64 "h"), value(int32 "side"),
    computed(int32, "tenon_grid3(r.pos.x / h, r.pos.y / h, r.pos.z / h, side, side, side)"),
  },
  quantity "energy" {
    computed(float64, "r.mass * (r.vel.x * r.vel.x + r.vel.y * r.vel.y + r.vel.z * r.vel.z) / 2"),
  },
}

map "square" { input(float32 "x"), output(float32 "y"), body = "y = x * x;" }
map "halve" { input(float64 "x"), output(float64 "y"), body = "y = x / 2;" }

local push = "q.pos.x += dt * q.vel.x; q.pos.y += dt * q.vel.y; q.pos.z += dt * q.vel.z; q.tag++;"
map "push" { update(mote "q"), value(float64 "dt"), body = push }
map "push_into" { input(mote "p"), output(mote "q"), value(float64 "dt"), body = "q = p; " .. push }

-- Each element makes 64 lookups, so that the table's place decides the time.
for _, entries in ipairs { 32, 1024, 65536 } do
  for _, spread in ipairs { "uniform", "scattered" } do
    for _, place in ipairs(entries <= 1024 and { "chosen", "constant", "shared", "global", "texture" }
      or { "chosen", "global", "texture" }) do
      map(spread .. "_" .. entries .. "_" .. place) {
        input(uint32 "seed"), output(float32 "sum"),
        lookup(pair "t" [entries], spread, place ~= "chosen" and place),
        body = [[
          uint32_t at = seed;
          for (int i = 0; i < 64; i++) {
            at = at * 1664525u + 1013904223u;
            const pair entry = t[(at >> 12) & (uint32_t)(t_length - 1)];
            sum += entry.a * entry.b;
          }
        ]],
      }
    end
  end
end
