"""Small glTF files, written from the specification and without the product's code."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

RED, BLUE = (220, 20, 20), (20, 40, 220)
_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def png(rows):
    """A picture of blocks, from rows of colours."""
    Image.fromarray(np.array(rows, np.uint8).repeat(4, 0).repeat(4, 1)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


class Gltf:
    def __init__(self):
        self.json, self.binary = {"asset": {"version": "2.0"}}, b""

    def add(self, kind, **content):
        self.json.setdefault(kind, []).append(content)
        return len(self.json[kind]) - 1

    def view(self, content, **more):
        index = self.add(
            "bufferViews", buffer=0, byteOffset=len(self.binary), byteLength=len(content), **more
        )
        self.binary += content + bytes(-len(content) % 4)
        return index

    def accessor(self, values, kind="f4", padding=0, **more):
        values = np.array(values).astype("<" + kind).reshape(len(values), -1)
        rows = [b"\xff" * padding + row.tobytes() for row in values]
        view = self.view(b"".join(rows), **({"byteStride": len(rows[0])} if padding else {}))
        shape = {"componentType": _COMPONENTS[kind], "count": len(values), "type": _TYPES[values.shape[1]]}
        return self.add("accessors", bufferView=view, byteOffset=padding, **shape, **more)

    def sparse(self, accessor, rows, values):
        self.json["accessors"][accessor]["sparse"] = {
            "count": len(rows),
            "indices": {"bufferView": self.view(np.array(rows, "<u2").tobytes()), "componentType": 5123},
            "values": {"bufferView": self.view(np.array(values, "<f4").tobytes())},
        }

    def texture(self, rows, **sampler):
        image = self.add("images", bufferView=self.view(png(rows)), mimeType="image/png")
        return self.add("textures", source=image, sampler=self.add("samplers", **sampler))

    def save(self, path, embedded=True):
        buffer = {"byteLength": len(self.binary)}
        if path.suffix == ".gltf" and embedded:
            buffer["uri"] = "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        elif path.suffix == ".gltf":
            buffer["uri"] = "the%20data.bin"
            path.with_name("the data.bin").write_bytes(self.binary)
        content = json.dumps(self.json | {"buffers": [buffer]}).encode()
        if path.suffix == ".glb":
            content += b" " * (-len(content) % 4)
            chunks = ((content, b"JSON"), (self.binary, b"BIN\0"))
            body = b"".join(struct.pack("<I4s", len(chunk), name) + chunk for chunk, name in chunks)
            content = struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
        path.write_bytes(content)
        return path
