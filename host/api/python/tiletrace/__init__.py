"""A CUDA path tracer that renders into PyTorch, JAX, CuPy and NumPy arrays.

>>> scene = tiletrace.load_scene("chair.glb", env="studio.hdr")
>>> result = scene.render_image(size=(512, 512), spp=64, passes=["depth"])
>>> color = torch.from_dlpack(result.color)
"""

from ._arrays import Array
from ._cameras import Camera, make_orbit_cameras
from ._core import Error, UsageError, __version__
from ._dataset import DatasetWriter
from ._engine import RenderWarning
from ._lights import Light
from ._materials import Material
from ._objects import SceneObject
from ._options import Option, list_options
from ._result import RenderResult
from ._scene import Scene, load_scene

__all__ = [
    "Array",
    "Camera",
    "DatasetWriter",
    "Error",
    "Light",
    "Material",
    "Option",
    "RenderResult",
    "RenderWarning",
    "Scene",
    "SceneObject",
    "UsageError",
    "__version__",
    "list_options",
    "load_scene",
    "make_orbit_cameras",
]
