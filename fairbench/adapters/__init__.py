"""Users' own objects as components, on every axis."""
