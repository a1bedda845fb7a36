"""The objects that scenes are made of: a built-in library of 57 categories, and real meshes."""

from datasets_etcap.assets.asset import Appearance, Asset, Credit, Geometry, Surface
from datasets_etcap.assets.categories import CATEGORIES, NOVEL_CATEGORIES, Category
from datasets_etcap.assets.library import AssetLibrary
from datasets_etcap.assets.source import Pool, SourceCredit

__all__ = [
    "CATEGORIES",
    "NOVEL_CATEGORIES",
    "Appearance",
    "Asset",
    "AssetLibrary",
    "Category",
    "Credit",
    "Geometry",
    "Pool",
    "SourceCredit",
    "Surface",
]
