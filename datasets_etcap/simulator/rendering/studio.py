"""What a scene file leaves open and every renderer must agree on, so that their pictures match.

Light is linear. A pixel is its radiance times `EXPOSURE`, clipped and encoded as sRGB, with no film curve.
The floor is matte and endless, and above the horizon the camera sees the ambient light.
"""

EXPOSURE = 2.2  # shows a white surface that faces up as nearly white
SUN = "sun"
_LAMP_WIDTHS = {"key": 0.5, "fill": 0.5, "ceiling": 0.4}


def lamp_width(name: str) -> float:
    """The side of a light's square in metres, as in Kubric's studio. The sun casts sharp shadows."""
    return 0.0 if name == SUN else _LAMP_WIDTHS.get(name, 1.0)
