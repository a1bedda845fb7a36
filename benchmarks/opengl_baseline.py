"""The renderer that one would write with moderngl, for `rendering.py` to measure against.

It does less than ours: one shadow instead of four, and no textures, highlights or anti-aliasing.
Like ours, it uploads the scene and draws the shadow map once, and draws RGB and segmentation in one pass.
"""

import os

import moderngl
import numpy as np

from datasets_etcap.simulator.camera import IMAGE_SIZE, camera_matrix, pinhole_matrix
from datasets_etcap.simulator.rendering import Views
from datasets_etcap.simulator.rendering.studio import EXPOSURE
from datasets_etcap.simulator.rendering.views import Poses
from datasets_etcap.simulator.scene import AMBIENT, FLOOR_ALBEDO, Scene
from datasets_etcap.simulator.world import look_at

SHADOW_SIZE = 1024
FLOOR_REACH = 100.0

VERTEX_SHADER = """#version 330
uniform mat4 camera, sun;
in vec3 position, normal, albedo; in float label;
out vec3 shadow_place, surface_normal; flat out vec3 colour; flat out float object;
void main() {
    gl_Position = camera * vec4(position, 1);
    shadow_place = (sun * vec4(position + 0.01 * normal, 1)).xyz * 0.5 + 0.5;
    surface_normal = normal; colour = albedo; object = label;
}"""
FRAGMENT_SHADER = """#version 330
uniform sampler2DShadow shadow;
uniform vec3 directions[4], powers[4], ambient;
in vec3 shadow_place, surface_normal; flat in vec3 colour; flat in float object;
out vec4 pixel;
void main() {
    vec3 n = normalize(surface_normal);
    vec3 light = ambient + powers[0] * max(dot(n, directions[0]), 0) * texture(shadow, shadow_place);
    for (int i = 1; i < 4; i++) light += powers[i] * max(dot(n, directions[i]), 0);
    pixel = vec4(sqrt(colour * light), object / 255);  // the label rides in alpha: one target, one read
}"""
SHADOW_SHADERS = {
    "vertex_shader": "#version 330\nuniform mat4 sun; in vec3 position;"
    "void main() { gl_Position = sun * vec4(position, 1); }",
    "fragment_shader": "#version 330\nvoid main() {}",
}


def software_context() -> moderngl.Context:
    """OpenGL on llvmpipe, drawing on the calling thread alone."""
    os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", LP_NUM_THREADS="0")
    context = moderngl.create_context(standalone=True, backend="egl")
    if "llvmpipe" not in context.info["GL_RENDERER"]:
        raise RuntimeError(f"OpenGL runs on {context.info['GL_RENDERER']}, not llvmpipe")
    context.gc_mode = "auto"
    return context


class OpenGLRenderer:
    def __init__(self, context: moderngl.Context, scene: Scene) -> None:
        self.context = context
        vertices, indices = (context.buffer(array) for array in _mesh(scene))
        self.program = context.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
        layout = [(vertices, "3f 3f 3f 1f", "position", "normal", "albedo", "label")]
        self.mesh = context.vertex_array(self.program, layout, indices)
        self.cull = all(item.asset.geometry().closed for item in scene.objects)

        positions = np.array([light.position for light in scene.lights])
        distances = np.linalg.norm(positions, axis=1, keepdims=True)
        powers = np.array([np.multiply(light.rgb, light.intensity) for light in scene.lights])
        powers[1:] /= np.pi * distances[1:] ** 2
        self.program["directions"].write((positions / distances).astype("f4"))
        self.program["powers"].write((powers * EXPOSURE / np.pi).astype("f4"))
        self.program["ambient"] = (AMBIENT * EXPOSURE,) * 3

        parallel = pinhole_matrix(look_at(positions[0]), 1.0, (0, 0))[:, :3] / 5.0
        sun = np.block([[parallel, np.zeros((3, 1))], [0, 0, 0, 1]]).T.astype("f4").tobytes()
        caster = context.program(**SHADOW_SHADERS)
        caster["sun"].write(sun)
        self.program["sun"].write(sun)
        self.shadow = context.depth_texture((SHADOW_SIZE, SHADOW_SIZE))
        self.shadow.repeat_x = self.shadow.repeat_y = False
        target = context.framebuffer(depth_attachment=self.shadow)
        target.use()
        target.clear()
        context.enable_only(moderngl.DEPTH_TEST)
        context.vertex_array(caster, [(vertices, "3f 28x", "position")], indices).render()
        self.target = context.simple_framebuffer((IMAGE_SIZE, IMAGE_SIZE))

    def render(self, poses: Poses) -> Views:
        self.target.use()
        self.shadow.use()
        self.context.enable_only(moderngl.DEPTH_TEST | (moderngl.CULL_FACE if self.cull else 0))
        self.context.front_face = "cw"  # rows are drawn top first, which mirrors the picture
        pixels = np.empty((len(poses), IMAGE_SIZE, IMAGE_SIZE, 4), np.uint8)
        for picture, pose in zip(pixels, poses, strict=True):
            x, y, depth = camera_matrix(pose)
            clip = [2 * x / IMAGE_SIZE - depth, 2 * y / IMAGE_SIZE - depth, depth - [0, 0, 0, 0.1], depth]
            self.program["camera"].write(np.array(clip, "f4").T.tobytes())
            self.target.clear(0.35, 0.35, 0.35, 0.0)
            self.mesh.render()
            self.target.read_into(picture, components=4)
        return Views(pixels[..., :3], pixels[..., 3])


def _mesh(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """The floor's two triangles and every object's, as vertices of ten numbers and indices."""
    corners = FLOOR_REACH * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    vertices = [np.array([(x, y, scene.floor_height, 0, 0, 1, *[FLOOR_ALBEDO] * 3, 0) for x, y in corners])]
    faces = [np.array([(0, 1, 2), (0, 2, 3)])]
    for label, item in enumerate(scene.objects, start=1):
        geometry = item.asset.geometry()
        albedo = np.zeros_like(geometry.vertices)
        colours = np.array([surface.rgb for surface in geometry.surfaces]) ** 2
        albedo[geometry.faces] = colours[geometry.face_surfaces, None]
        faces.append(geometry.faces + sum(map(len, vertices)))
        columns = item.to_world(geometry.vertices), geometry.normals @ item.rotation.T, albedo
        vertices.append(np.column_stack([*columns, np.full(len(albedo), label)]))
    return np.concatenate(vertices).astype("f4"), np.concatenate(faces[::-1]).astype("i4")
