"""Videos for tests and benchmarks, written with PyAV."""

import av
import numpy as np


def write_video(path, frames, codec="libx264", rotation=0, options=None, quality=None):
    """`frames` are RGB arrays as stored. A player turns them by `rotation` degrees, anticlockwise."""
    with av.open(str(path), "w", options=options or {}) as container:
        settings = {"preset": "veryfast", "x265-params": "log-level=none"} | (quality or {})
        stream = container.add_stream(codec, rate=30, options=settings)
        stream.codec_context.thread_count = 1  # or the pixels would depend on the machine
        stream.set_display_rotation(rotation)
        for number, frame in enumerate(frames):
            if number == 0:
                stream.height, stream.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")))
        container.mux(stream.encode())
    return path


def smooth_path(poses, count):
    """So many poses through these, turning the short way."""
    poses = np.array(poses)
    poses[:, 3] = np.unwrap(poses[:, 3], period=360)
    times = np.linspace(0, len(poses) - 1, count)
    return np.stack([np.interp(times, range(len(poses)), values) for values in poses.T], 1)
