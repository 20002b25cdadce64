"""An agent in this process, on any language model that pydantic-ai speaks to."""

from host_shim.drivers.model.driver import model_driver

__all__ = ["model_driver"]
