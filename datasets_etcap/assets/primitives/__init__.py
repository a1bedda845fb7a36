"""Objects as lists of simple shapes. How they become triangles and textures is part of the scene format."""
