"""Human evaluation of dialogue systems."""

__version__ = "0.2.0"
