"""The jobs. Each command of the command line is the function of the same name here."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
