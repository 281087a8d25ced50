"""Every interactive feature through every interface, on estates of an awkward shape."""
