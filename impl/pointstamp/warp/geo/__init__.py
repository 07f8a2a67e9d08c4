"""Places and areas on the Earth."""
