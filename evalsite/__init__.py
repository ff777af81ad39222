"""Human evaluation of dialogue systems."""

__version__ = "0.1.0"
