"""The release number, kept apart so that no layer has to import the package's top."""

__version__ = "0.3.0"
