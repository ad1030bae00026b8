"""Layers of areas, such as wards or school zones, and the area in which a place lies."""
