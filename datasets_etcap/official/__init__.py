"""Importing the authors' release of ET-Cap into the schema that generated datasets have."""

from datasets_etcap.official.importer import Imported, import_official

__all__ = ["Imported", "import_official"]
