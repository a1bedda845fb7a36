from .camera import (
    FIELD_OF_VIEW as FIELD_OF_VIEW,
    IMAGE_SIZE as IMAGE_SIZE,
    camera_axes as camera_axes,
    camera_matrix as camera_matrix,
    project as project,
)
from .compose import arrange as arrange, draw_assets as draw_assets, random_scene as random_scene
from .episode import Episode as Episode, Task as Task
from .finishes import Finish as Finish
from .flight import Flight as Flight, begin_flights as begin_flights, step_flights as step_flights
from .interior import Doorway as Doorway, Interior as Interior, Space as Space
from .labels import label_to_action as label_to_action, published_labels as published_labels
from .movement import Rules as Rules, as_action as as_action, move as move
from .moves import MOVES as MOVES
from .occupancy import Occupancy as Occupancy
from .rendering import (
    Renderer as Renderer,
    Views as Views,
    open_renderer as open_renderer,
    visible_areas as visible_areas,
    visible_boxes as visible_boxes,
)
from .scene import Light as Light, Scene as Scene, SceneObject as SceneObject, Shell as Shell
from .scene_file import (
    load_scene as load_scene,
    save_scene as save_scene,
    scene_from_json as scene_from_json,
    scene_to_json as scene_to_json,
)
from .starts import Start as Start, evaluation_start as evaluation_start, random_start as random_start
from .world import (
    MAX_VIEWS as MAX_VIEWS,
    STOP as STOP,
    Action as Action,
    Bounds as Bounds,
    Pose as Pose,
    action_between as action_between,
    cell_position as cell_position,
    look_at as look_at,
    nearest_cell as nearest_cell,
    odometry as odometry,
)
