"""Meshes as scene format 1 read them, mistakes included.

A stored scene's poses and paragraphs fit the shapes and colours that it was made with. So these readers serve
such scenes alone, and what they give must never change.
"""
