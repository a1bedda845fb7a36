from .asset import (
    Appearance as Appearance,
    Asset as Asset,
    Credit as Credit,
    Geometry as Geometry,
    Surface as Surface,
)
from .builtin import builtin_asset as builtin_asset
from .categories import CATEGORIES as CATEGORIES, NOVEL_CATEGORIES as NOVEL_CATEGORIES, Category as Category
from .library import AssetLibrary as AssetLibrary
from .mesh_asset import load_mesh_asset as load_mesh_asset
from .primitive_asset import PrimitiveAsset as PrimitiveAsset
from .source import Pool as Pool, SourceCredit as SourceCredit
