"""GLSL. Software rendering pays for every texture sample, so no pixel takes more than two."""

import moderngl

from app.geometry.arrays import Floats

# Every vertex carries its own light, worked out once; `clip_from_mission` is all that changes between frames.
VERTEX = """#version 330
uniform mat4 clip_from_mission;
in vec3 position; in vec4 coordinates; in vec3 ambient; in vec4 direct;
out vec4 uv; out vec3 skylight; out vec4 sunlight;
void main() {
    gl_Position = clip_from_mission * vec4(position, 1.0);
    uv = coordinates; skylight = ambient; sunlight = direct;
}
"""

_FRAGMENT = """#version 330
uniform sampler2D picture; uniform sampler2D detail; uniform sampler2DShadow shadow;
uniform float exposure; uniform float time;
in vec4 uv; in vec3 skylight; in vec4 sunlight;
out vec4 pixel;
const float SHARPER = -0.9;  // On the ground, stands in for anisotropic filtering, which costs several times as much.
void main() {
    vec3 colour;
    %s
    pixel = vec4(colour * exposure, 1.0);
}
"""

# uv.zw and sunlight.a place the pixel in the sun's depth map.
TARGET = (
    _FRAGMENT
    % """
    float sun = texture(shadow, vec3(uv.zw, sunlight.a));
    colour = texture(picture, uv.xy).rgb * (skylight + sun * sunlight.rgb);"""
)

TARGET_IN_SHADE = _FRAGMENT % "colour = texture(picture, uv.xy).rgb * skylight;"

# For whatever casts no shadow on itself, all the light is in `skylight`, and `sunlight` is the haze.
CLUTTER = _FRAGMENT % "colour = texture(picture, uv.xy).rgb * skylight + sunlight.rgb;"

CUT_OUT = (
    _FRAGMENT
    % """
    vec4 texel = texture(picture, uv.xy);
    if (texel.a < 0.5) discard;
    colour = texel.rgb * skylight + sunlight.rgb;"""
)

_GROUND = """
    vec4 site = texture(picture, uv.xy, SHARPER);
    vec4 fine = texture(detail, uv.zw + %s, SHARPER);
    vec2 grain = mix(fine.rg, fine.ba, site.a);
    colour = site.rgb * 2.0 * grain.x * (1.0 + (grain.y - 0.5) * vec3(0.7, 0.15, -0.1)) * skylight + sunlight.rgb;"""
GROUND = _FRAGMENT % (_GROUND % "0.0")

# Waves a metre or two long run through it, and carry its blades about 3 cm each way.
LONG_GRASS = _FRAGMENT % (_GROUND % "0.006 * sin(uv.zw * mat2(21.0, 9.0, -13.0, 17.0) + time * vec2(3.1, 4.3))")

SKY = _FRAGMENT % "colour = textureLod(picture, uv.xy, 0.0).rgb;"

DEPTH_ONLY = "#version 330\nvoid main() {}"

# Lit in the craft's own frame, in which `eye` and `sun` are given.
CRAFT_VERTEX = """#version 330
uniform mat4 clip_from_craft; uniform vec3 eye; uniform vec3 sun; uniform float gloss;
in vec3 position; in vec3 normal; in vec4 colour;
out vec4 lit;
void main() {
    gl_Position = clip_from_craft * vec4(position, 1.0);
    float glint = gloss * pow(max(dot(normal, normalize(sun + normalize(eye - position))), 0.0), 12.0);
    vec3 light = vec3(0.57, 0.59, 0.63) * (1.0 + 0.3 * normal.z) + vec3(0.42, 0.4, 0.35) * max(dot(normal, sun), 0.0);
    lit = vec4(colour.rgb * light + glint, colour.a);
}
"""

CRAFT = """#version 330
uniform float exposure; in vec4 lit; out vec4 pixel;
void main() { pixel = vec4(lit.rgb * exposure, lit.a); }
"""


def for_gl(matrix: Floats) -> tuple[float, ...]:
    return tuple(matrix.T.ravel().tolist())


def set_uniforms(program: moderngl.Program, **values: object) -> None:
    for name, value in values.items():
        if isinstance(uniform := program.get(name, None), moderngl.Uniform):
            uniform.value = value
