"""Real meshes: reading OBJ and GLB files, and the three kinds of collection that hold them."""
