"""Which device Cycles traces on."""

import bpy

_BACKENDS = ("CUDA", "HIP", "ONEAPI", "METAL")


def choose_device(wants_gpu: bool) -> str:
    """Returns its name. Kubric asks for a GPU but picks no backend, and Cycles then quietly uses the CPU."""
    if not wants_gpu:
        return "CPU"
    cycles = bpy.context.preferences.addons["cycles"].preferences
    built_in = {backend for backend, *_ in cycles.get_device_types(bpy.context)}
    for backend in filter(built_in.__contains__, _BACKENDS):
        devices = cycles.get_devices_for_type(backend)
        if names := [device.name for device in devices if device.type == backend]:
            cycles.compute_device_type = backend
            for device in devices:
                device.use = device.type == backend
            return f"GPU ({backend}: {', '.join(names)})"
    return "CPU (KUBRIC_USE_GPU is set, but Blender found no GPU)"
