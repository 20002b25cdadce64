"""Loading plugins, and the hooks by which one adds a store or a driver to this host."""

from collections.abc import Callable, Iterable, Mapping

import pluggy

from host_shim.api import PLUGIN_GROUP, Hooks, hookspec
from host_shim.driver import DriverFactory
from host_shim.store import Store


class PartHooks:
    """The hooks by which a plugin adds a store or a driver."""

    @hookspec
    def host_stores(self) -> Mapping[str, Callable[[str], Store]]:
        """For each URL scheme, what makes a store from such a URL."""
        raise NotImplementedError

    @hookspec
    def host_drivers(self) -> Mapping[str, DriverFactory]:
        """The driver of each preset that the plugin adds."""
        raise NotImplementedError


def load_plugins(plugins: Iterable[object] = (), *, discover: bool = True) -> pluggy.PluginManager:
    """Register the objects, then an instance of each entry point whose class none of them has."""
    manager = pluggy.PluginManager(PLUGIN_GROUP)
    manager.add_hookspecs(Hooks)
    manager.add_hookspecs(PartHooks)
    for plugin in plugins:
        manager.register(plugin)
    if discover:
        found = pluggy.PluginManager(PLUGIN_GROUP)
        found.load_setuptools_entrypoints(PLUGIN_GROUP)
        for name, plugin in found.list_name_plugin():
            if not isinstance(plugin, type):
                manager.register(plugin, name)
            elif not any(isinstance(given, plugin) for given in manager.get_plugins()):
                manager.register(plugin(), name)
    return manager


def plugin_drivers(plugins: pluggy.PluginManager) -> dict[str, DriverFactory]:
    return {name: each for offered in plugins.hook.host_drivers() for name, each in offered.items()}
