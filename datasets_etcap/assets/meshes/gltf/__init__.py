"""The parts of a glTF 2.0 file. trimesh misreads too many of them without a word, so they are read here."""
